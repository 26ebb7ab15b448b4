// The list of entries, which follows the search box and the filters.

import { get, oneAtATime } from "./api.js";
import { $, changeDetector, fill, h, memoized } from "./dom.js";
import { badge, empty, entries, marked, notify, time } from "./parts.js";
import { NO_FILTERS, NO_PAGE, entryPage, go, leadTo, place } from "./place.js";
import { showAppliedFilters, showFilters, tagFinder } from "./sidebar.js";
import { scope, workspace } from "./workspace.js";

const PAGE = 20;
const MOST_PER_REQUEST = 1000;
const MOST_TAGS = 3;
const SORTS = [...$("sort").options].map((option) => option.value);

const selectionChanged = changeDetector();
const rowsChanged = changeDetector();
const isNewSelection = changeDetector();
const entryChanged = changeDetector();
const rowElements = memoized(({ row }) => rowOf(row));
const endInSight = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), {
  root: $("rows"),
  rootMargin: "400px",
});
let rows = [];
let wanted = PAGE;
let isOutdated = true;
let hasMore = false;
let openedUnder; // the query that stood in the search box when the open entry was chosen

function selection() {
  const { q, vault, type, tag, since, until, versions, sort } = place();
  const usual = workspace.appearance.defaultSort ?? "updated-desc";
  const isSearch = Boolean(q.trim());
  const chosen = SORTS.includes(sort) ? sort : isSearch ? "relevance" : usual;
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
      const paging = { limit, offset: found.length, find_tag: tagFinder.value };
      page = await get("entries", { ...asked, ...paging });
      found = [...found, ...page.rows];
    } while (page.rows.length === MOST_PER_REQUEST && found.length < wanted);
    rows = found;
    hasMore = rows.length < page.total;
    show(asked, page);
  } catch (error) {
    if (["unreachable", "forbidden"].includes(error.code)) return; // the bar at the top says so
    rowsChanged();
    rows = [];
    fill($("total"));
    showAppliedFilters();
    fill($("rows"), empty("That cannot be listed", error.message));
  }
  if (isNew) $("rows").scrollTop = 0;
});

/** Follow the place. */
export function showResults() {
  const asked = selection();
  const { q, sort, id, in: vault } = place();
  const isUnknown = sort && !SORTS.includes(sort);
  notify("sort", isUnknown ? [`\`sort=${sort}\` is ignored. Use ${SORTS.join(", ")}.`] : []);
  if (entryChanged(id, vault)) openedUnder = q;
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

/**
 * Open the entry after or before the open one, or the first after a new query.
 * Returns its row, if there is one.
 */
export async function step(by) {
  if (isOutdated || $("rows").dataset.query !== place().q) await refreshResults();
  const at = openedUnder === place().q ? currentIndex() : -1;
  const next = at < 0 ? 0 : Math.max(at + by, 0);
  if (!rows[next] && hasMore) await showMore();
  if (!rows[next]) return null;
  openedUnder = place().q;
  go(entryPage(rows[next]), { replace: at >= 0 });
  const row = $("rows").children[next];
  row.scrollIntoView({ block: "nearest" });
  return row;
}

function showMore() {
  wanted = rows.length + PAGE;
  return load();
}

function show(asked, { total, counts, corrections, state, notices }) {
  notify("results", notices);
  showFilters(counts);
  const looks = [workspace.appearance, new Date().getMinutes()]; // a row shows its age
  if (!rowsChanged(asked, rows, total, state, looks)) return;
  const spelled = Object.values(corrections).join(", ");
  const isFiltered = showAppliedFilters();
  const end = rows.length && hasMore && h("button.more", { onclick: showMore }, "Show more");
  const elements = rowElements(rows.map((row) => ({ row, looks })));
  fill($("total"), entries(total), spelled && [", spelled ", h("em", spelled)]);
  fill($("rows"), elements, end, !rows.length && nothing(asked, state, isFiltered));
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
      time(row.updated, row.day),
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
tagFinder.oninput = refreshResults;
