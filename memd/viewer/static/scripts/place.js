// Where the user is. All of it is in the URL, so every view can be bookmarked.

import { queryOf } from "./api.js";

const SINGLE = ["project", "q", "vault", "since", "until", "versions", "sort", "view", "in", "id"];
const LISTS = ["type", "tag"];
const WRITE_DELAY_MS = 300;
const EDITING = ["new", "edit", "replace"];
const isNarrow = matchMedia("(max-width: 760px)");

export const NO_FILTERS = { vault: "", type: [], tag: [], since: "", until: "", versions: "" };
export const NO_PAGE = { view: "", in: "", id: "" };

let current = placeInUrl();
let writing;

export const place = () => current;

function placeInUrl() {
  const given = new URLSearchParams(location.search);
  return Object.fromEntries([
    ...SINGLE.map((key) => [key, given.get(key) ?? ""]),
    ...LISTS.map((key) => [key, given.getAll(key)]),
  ]);
}

function address(changes) {
  const query = queryOf({ ...place(), ...changes });
  return query ? `/?${query}` : "/";
}

/** The change of place that opens an entry. */
export const entryPage = (entry) => ({ view: "", in: entry.vault, id: entry.id });

export const isEditing = () => EDITING.includes(place().view);

/** A change to the search or the filters. On a narrow screen, it also brings up the list. */
export const filtering = (changes) =>
  isNarrow.matches && !isEditing() ? { ...NO_PAGE, ...changes } : changes;

export function go(changes, { replace = false, hash = "" } = {}) {
  const [from, to] = [address({}), address(changes) + hash];
  current = { ...current, ...changes };
  if (replace || to === from) {
    writeSoon(to);
  } else {
    if (writing) history.replaceState(null, "", from);
    writeSoon(null);
    history.pushState(null, "", to);
  }
  dispatchEvent(new CustomEvent("placechange", { detail: { hash } }));
}

/** Browsers refuse a page that rewrites its URL as fast as a held key repeats. */
function writeSoon(url) {
  clearTimeout(writing);
  writing =
    url &&
    setTimeout(() => {
      writing = null;
      history.replaceState(null, "", url);
    }, WRITE_DELAY_MS);
}

/**
 * Make an `<a>` change some of the place, and keep the rest as it is when it is followed.
 * `changes` may be a function, which is then asked at that moment.
 */
export function leadTo(anchor, changes, hash = "") {
  const latest = () => (changes instanceof Function ? changes() : changes);
  const aim = () => (anchor.href = address(latest()) + hash);
  aim();
  anchor.onpointerenter = anchor.onfocus = aim;
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(latest(), { hash });
  };
  return anchor;
}

addEventListener("popstate", () => {
  writeSoon(null);
  current = placeInUrl();
  dispatchEvent(new CustomEvent("placechange", { detail: { hash: location.hash } }));
});
