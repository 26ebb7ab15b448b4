// The list of entries, which follows the search box and the filters.

import { get, oneAtATime } from "./api.js";
import { $, changeDetector, fill, h } from "./dom.js";
import { badge, empty, entries, marked, notify, time } from "./parts.js";
import { NO_FILTERS, NO_PAGE, entryPage, go, leadTo, place } from "./place.js";
import { appliedFilters, showFilters } from "./sidebar.js";
import { scope, workspace } from "./workspace.js";

const PAGE = 20;
const MOST_PER_REQUEST = 1000;
const MOST_TAGS = 3;

const selectionChanged = changeDetector();
const rowsChanged = changeDetector();
const isNewSelection = changeDetector();
const endInSight = new IntersectionObserver(([end]) => end.isIntersecting && showMore(), {
  root: $("rows"),
  rootMargin: "400px",
});
let rows = [];
let wanted = PAGE;
let isOutdated = true;

function selection() {
  const { q, vault, type, tag, since, until, versions, sort } = place();
  const usual = workspace.appearance.defaultSort ?? "updated-desc";
  const isSearch = Boolean(q.trim());
  const chosen = sort || (isSearch ? "relevance" : usual);
  const order = chosen === "relevance" && !isSearch ? "updated-desc" : chosen;
  return {
    ...scope(),
    q,
    vault,
    type,
    tag,
    since,
    until,
    all_versions: Boolean(versions),
    sort: order,
  };
}

const load = oneAtATime(async () => {
  const asked = selection();
  const isNew = isNewSelection(asked);
  if (isNew) wanted = PAGE;
  let found = isNew || isOutdated ? [] : rows;
  isOutdated = false;
  try {
    let page;
    do {
      const limit = Math.min(Math.max(wanted - found.length, 1), MOST_PER_REQUEST);
      page = await get("entries", { ...asked, limit, offset: found.length });
      found = [...found, ...page.rows];
    } while (page.rows.length === MOST_PER_REQUEST && found.length < wanted);
    rows = found;
    show(asked, page);
  } catch (error) {
    if (["unreachable", "forbidden"].includes(error.code)) return; // the bar at the top says so
    rowsChanged();
    rows = [];
    fill($("total"));
    fill($("applied"), appliedFilters());
    fill($("rows"), empty("That cannot be listed", error.message));
  }
  if (isNew) $("rows").scrollTop = 0;
});

/** Follow the place. */
export function showResults() {
  const asked = selection();
  $("sort").value = asked.sort;
  $("sort").options[0].hidden = !asked.q.trim();
  markCurrent();
  if (selectionChanged(asked)) return refreshResults();
}

/** Follow the disk. */
export function refreshResults() {
  isOutdated = true;
  return load();
}

/** Open the entry after or before the open one. Returns its row, if there is one. */
export async function step(by) {
  if (isOutdated || $("rows").dataset.query !== place().q) await refreshResults();
  const at = currentIndex();
  const next = at < 0 ? 0 : Math.max(at + by, 0);
  if (!rows[next]) return null;
  go(entryPage(rows[next]), { replace: at >= 0 });
  const row = $("rows").children[next];
  row.scrollIntoView({ block: "nearest" });
  return row;
}

function showMore() {
  wanted = rows.length + PAGE;
  load();
}

function show(asked, { total, counts, corrections, state, notices }) {
  notify("results", notices);
  showFilters(counts);
  if (!rowsChanged(asked, rows, total, state, workspace.appearance, new Date().getMinutes()))
    return;
  const spelled = Object.values(corrections).join(", ");
  const chips = appliedFilters();
  const end =
    rows.length && rows.length < total && h("button.more", { onclick: showMore }, "Show more");
  fill($("total"), entries(total), spelled && [", spelled ", h("em", spelled)]);
  fill($("applied"), chips);
  fill($("rows"), rows.map(rowOf), end, !rows.length && nothing(asked, state, chips.length));
  $("rows").dataset.query = asked.q;
  endInSight.disconnect();
  if (end) endInSight.observe(end);
  markCurrent();
}

function rowOf(row) {
  const element = h(
    "a.row",
    { "data-key": `${row.vault}:${row.id}` },
    h("h3", marked(row.title)),
    row.excerpt.join("") && h("p", marked(row.excerpt)),
    h(
      "div.facts",
      badge(row.type),
      row.stale && h("span.flag.stale", "Stale"),
      row.superseded && h("span.flag", "Superseded"),
      row.resolved && h("span.flag", "Done"),
      h(
        "span.origin",
        [row.vault, ...row.tags.slice(0, MOST_TAGS).map((tag) => `#${tag}`)].join("  "),
      ),
      time(row.updated),
    ),
  );
  return leadTo(element, entryPage(row));
}

function nothing(asked, state, isFiltered) {
  if (state === "indexing") return empty("Still indexing", "Entries appear here as they are read.");
  if (isFiltered) {
    const clear = h("button", { onclick: () => go(NO_FILTERS) }, "Clear the filters");
    return empty("Nothing matches", "No entry passes these filters.", clear);
  }
  if (asked.q.trim()) {
    const wider =
      workspace.project && h("button", { onclick: () => go({ project: "" }) }, "Search all memory");
    return empty("Nothing matches", "Try other words, or fewer.", wider);
  }
  const add = leadTo(h("a.button", "Write the first entry"), { ...NO_PAGE, view: "new" });
  return empty("No entries yet", "What you and your agents remember appears here.", add);
}

function currentIndex() {
  const here = place();
  return rows.findIndex((row) => row.id === here.id && row.vault === here.in);
}

function markCurrent() {
  $("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
  $("rows").children[currentIndex()]?.setAttribute("aria-current", "true");
}

$("sort").onchange = () => go({ sort: $("sort").value });
