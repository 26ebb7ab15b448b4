// The main pane. A page's module exports `open(element, place)`, which returns `refresh(isNews)`:
// that runs at once, then whenever the disk may have changed. `isNews` says that the index has.

import { oneAtATime } from "./api.js";
import { $, changeDetector, fill, h } from "./dom.js";
import { backLink, empty } from "./parts.js";
import { isEditing, place } from "./place.js";
import { siteTitle, vaultNamed } from "./workspace.js";

const LISTS = ["conversations", "review", "trash"];

const isAnotherPage = changeDetector();
let refresh = async () => {};
let opened = 0;

function moduleFor({ view, in: vault, id }) {
  if (view === "new" || (isEditing() && id)) return "editor";
  if (id.startsWith("turn-") && vaultNamed(vault)?.origin === "conversations") return "thread";
  if (id) return "entry";
  return LISTS.includes(view) ? view : "overview";
}

/** Follow the place, and scroll to the part of the page that `hash` names. */
export async function showPage(hash) {
  const here = place();
  const name = moduleFor(here);
  $("app").classList.toggle("reading", Boolean(here.view || here.id));
  if (isAnotherPage(name, isEditing() && here.view, here.project, here.in, here.id)) {
    await openPage(name, here);
  }
  if (hash) $("page").querySelector(idSelector(hash))?.scrollIntoView();
}

async function openPage(name, here) {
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
  element.querySelector("[data-start]")?.scrollIntoView();
}

function idSelector(hash) {
  return `#${CSS.escape(new URLSearchParams(`id=${hash.slice(1)}`).get("id"))}`;
}
