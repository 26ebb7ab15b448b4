// Starts the page, and keeps its parts in step with the URL and the disk.

import { get, takeToken } from "./api.js";
import { $, icon } from "./dom.js";
import "./keys.js";
import { follow } from "./live.js";
import { refreshPage, showPage } from "./pages.js";
import { notify } from "./parts.js";
import { NO_FILTERS, NO_PAGE, filtering, go, leadTo, place } from "./place.js";
import { refreshResults, showResults } from "./results.js";
import { showPlaces } from "./sidebar.js";
import { applyTheme, colourFaults, toggleScheme } from "./theme.js";
import { isCurrent, loadWorkspace, siteTitle, workspace } from "./workspace.js";

// Keystrokes in a row make one step in the history. Any other change of place ends the run.
let isTyping = false;

async function showWorkspace() {
  await loadWorkspace();
  applyTheme();
  $("title").textContent = siteTitle();
  $("app").hidden = false;
  $("locked").hidden = true;
  notify("workspace", [...workspace.notices, ...colourFaults()]);
}

async function showPlace() {
  if ($("query").value !== place().q) $("query").value = place().q;
  if (!isCurrent()) await showWorkspace();
  showPlaces();
  await showResults();
}

async function showAll(hash = location.hash) {
  if (!isCurrent()) await showPlace(); // the list first: it is what people came for
  await Promise.all([showPlace(), showPage(hash)]);
}

async function look(isNews) {
  if (!workspace) return showAll();
  await showWorkspace();
  showPlaces();
  await Promise.all([refreshResults(), refreshPage(isNews)]);
}

function fail(error) {
  // A page that is in use stays in view, for it may hold a draft.
  $("locked").hidden = Boolean(workspace) || error.code !== "forbidden";
  $("app").hidden = !$("locked").hidden;
  notify("workspace", [error.message]);
}

function search() {
  go(filtering({ q: $("query").value }), { replace: isTyping });
  isTyping = true;
}

function closeDrawer({ target }) {
  const isDone = target === $("app") || target.closest("#places a, #new");
  if (isDone) $("app").classList.remove("filtering");
}

takeToken();
applyTheme();
for (const each of document.querySelectorAll("[data-icon]")) each.prepend(icon(each.dataset.icon));
leadTo($("brand"), { ...NO_FILTERS, ...NO_PAGE, q: "", sort: "" });
leadTo($("new"), { ...NO_PAGE, view: "new" });
$("query").oninput = search;
$("scheme").onclick = toggleScheme;
$("menu").onclick = () => $("app").classList.toggle("filtering");
addEventListener("click", closeDrawer, { capture: true }); // before the link is drawn anew
addEventListener("hashchange", takeToken);
addEventListener("placechange", ({ detail }) => {
  isTyping = false;
  showAll(detail.hash).catch(fail);
});

const [seen] = await Promise.all([get("changes", {}), showAll()]).catch((error) => [fail(error)]);
follow(seen?.count, look, fail);
