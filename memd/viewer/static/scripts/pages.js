// The main pane. A page's module exports `open(element, place)`, which returns `refresh(isNews)`:
// that runs at once, then whenever the disk may have changed. `isNews` says that the index has.

import { oneAtATime } from "./api.js";
import { $, changeDetector, fill, h } from "./dom.js";
import { backLink, empty } from "./parts.js";
import { place } from "./place.js";
import { siteTitle } from "./workspace.js";

const isAnotherPage = changeDetector();
let refresh = async () => {};
let opened = 0;

function moduleFor({ view, id }) {
  if (view === "new" || (view === "edit" && id)) return "editor";
  if (id) return "entry";
  return view === "trash" ? "trash" : "overview";
}

export async function showPage() {
  const here = place();
  const name = moduleFor(here);
  $("app").classList.toggle("reading", Boolean(here.view || here.id));
  if (!isAnotherPage(name, here.project, here.in, here.id)) return;
  const turn = ++opened;
  const { open } = await import(`./${name}.js`);
  if (turn !== opened) return;
  const element = h(`div.page.${name}`);
  let update = open(element, here);
  let hasNews = true;
  const run = oneAtATime(async () => {
    const isNews = hasNews;
    hasNews = false;
    try {
      await update(isNews);
    } catch (error) {
      if (["unreachable", "forbidden"].includes(error.code) && element.isConnected) return;
      const heading =
        error.code === "not_found" ? "This entry is not here" : "This cannot be shown";
      update = open(element, here);
      fill(element, backLink(), empty(heading, error.message));
    }
    if (turn === opened) present(element);
  });
  refresh = (isNews) => {
    hasNews ||= isNews;
    return run();
  };
  await run();
}

export const refreshPage = (isNews) => refresh(isNews);

/** The last page stays in view until the next is ready, so nothing flickers. */
function present(element) {
  const heading = element.querySelector("h1")?.textContent;
  document.title = [...new Set([heading, siteTitle()])].filter(Boolean).join(" · ");
  if (element.isConnected) return;
  const hadFocus = $("page").contains(document.activeElement);
  $("page").replaceChildren(element);
  $("page").scrollTop = 0;
  (element.querySelector("[autofocus]") ?? (hadFocus ? $("page") : null))?.focus();
  if (location.hash) element.querySelector(idSelector(location.hash))?.scrollIntoView();
}

function idSelector(hash) {
  return `#${CSS.escape(new URLSearchParams(`id=${hash.slice(1)}`).get("id"))}`;
}
