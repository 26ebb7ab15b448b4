// How a project's memory stands.

import { get, oneAtATime, pause } from "./api.js";
import { changeDetector, fill, h } from "./dom.js";
import { backLink, day, entries, entryLink, message, number, time } from "./parts.js";
import { NO_FILTERS, NO_PAGE, leadTo } from "./place.js";
import { scope, shortPath, workspace } from "./workspace.js";

const FEW = 8;
const MOST_STALE = 200;
const STALE_REST = 9; // times as long as the check took, so that an open tab costs the daemon little
const MONTH = new Intl.DateTimeFormat(undefined, { month: "short", timeZone: "UTC" });

const listOf = (filters) => ({ ...NO_FILTERS, ...NO_PAGE, q: "", ...filters });

export function open(element) {
  const changed = changeDetector();
  const expanded = new Set();
  let overview, stale;
  const show = () => {
    if (changed(overview, stale, workspace.project)) fill(element, page(overview, stale, expanded));
  };
  // This may wait for git, so the rest does not wait for it.
  const loadStale = oneAtATime(async () => {
    const failed = (error) => ({ entries: [], total: null, notices: [error.message] });
    const started = performance.now();
    stale = await get("stale", { ...scope(), limit: MOST_STALE }).catch(failed);
    show();
    await pause((performance.now() - started) * STALE_REST);
  });
  return async () => {
    overview = await get("overview", scope());
    show();
    loadStale();
  };
}

function page(overview, stale, expanded) {
  const { project } = workspace;
  const lines = (name, items, total, nothing) => {
    if (!items.length) return h("p.muted", message(nothing));
    const ontoggle = ({ target }) => (target.open ? expanded.add(name) : expanded.delete(name));
    return [
      h("ul.lines", items.slice(0, FEW)),
      items.length > FEW &&
        h(
          "details",
          { open: expanded.has(name), ontoggle },
          h("summary", `${number(total - FEW)} more`),
          h("ul.lines", items.slice(FEW)),
          total > items.length && h("p.muted", `These are the first ${items.length}.`),
        ),
    ];
  };
  const noStale = stale
    ? (stale.notices[0] ?? "No entry cites code that has changed.")
    : "Checking the cited code…";
  const allTodos =
    overview.todo_count > overview.todos.length &&
    leadTo(h("a", "Show all"), listOf({ type: ["todo"] }));
  return [
    backLink(),
    h("h1", project?.name ?? "All memory"),
    h(
      "p.muted",
      project
        ? [h("code", shortPath(project.root)), " and your global vaults"]
        : "Every project, and your global vaults",
    ),
    h(
      "div.figures",
      figure("Entries", overview.entries),
      figure("Open todos", overview.todo_count),
      figure("Stale", stale?.total, true),
      figure("Files with problems", overview.problem_files, true),
    ),
    card("Activity", "Entries by the week of their last update", chart(overview.activity)),
    h(
      "div.cards",
      card(
        "Open todos",
        allTodos,
        lines("todos", overview.todos.map(todo), 0, "Nothing is left to do."),
      ),
      card(
        "Stale entries",
        "",
        lines("stale", stale?.entries.map(staleEntry) ?? [], stale?.total, noStale),
      ),
      card(
        "Files with problems",
        "",
        lines(
          "problems",
          Object.entries(overview.problems).map(troubledFile),
          overview.problem_files,
          "Every file reads cleanly.",
        ),
      ),
      card(
        "Vaults",
        "",
        lines(
          "vaults",
          overview.vaults.map(vault),
          overview.vaults.length,
          "None yet. `memctl init` makes one, and `memctl vault add` adds a folder of notes.",
        ),
      ),
    ),
    card(
      "Briefing",
      `What an agent is told when it starts ${project ? "here" : "outside any project"}`,
      h("pre.briefing", overview.briefing),
    ),
  ];
}

const card = (heading, note, content) =>
  h(
    "section.card",
    { "aria-label": heading },
    h("header", h("h2", heading), h("small", note)),
    content,
  );

const figure = (label, count, isTrouble) =>
  h(
    `div.card${isTrouble && count ? ".trouble" : ""}`,
    h("strong", count == null ? "–" : number(count)),
    label,
  );

const todo = (row) => h("li", h("div", entryLink(row, row.title)), h("small", time(row.updated)));

function staleEntry(entry) {
  const { citation, state } = entry.drift.find((each) => each.state !== "moved");
  return h(
    "li",
    h("div", entryLink(entry, entry.title), h("small", h("code", citation))),
    h("span.flag.stale", state),
  );
}

function troubledFile([path, problems]) {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const owner = workspace.vaults.find((each) => path.startsWith(`${each.path}/`));
  const isEntry =
    owner &&
    !owner.types &&
    problems.every(({ line, cause }) => line && !cause.startsWith("skipped"));
  return h(
    "li",
    h(
      "div",
      { title: shortPath(path) },
      isEntry ? entryLink({ id: path, vault: owner.name }, name) : name,
      problems.map(({ line, cause }) => h("small", line && `line ${line}: `, message(cause))),
    ),
  );
}

const vault = ({ name, path, format, state, entries: count }) =>
  h(
    "li",
    h(
      "div",
      leadTo(h("a", name), listOf({ vault: name })),
      h("small", { title: path }, `${format} · ${shortPath(path)}`),
    ),
    state !== "ready" && h("span.flag.stale", state),
    h("small", number(count)),
  );

function chart(weeks) {
  const most = Math.max(...weeks.map((week) => week.entries), 1);
  const bar = ({ since, until, entries: count }, n) => {
    const label = `${entries(count)} in the week of ${day(since)}`;
    const opensMonth = Number(since.slice(8)) <= 7 && n < weeks.length - 2;
    const attributes = {
      title: label,
      "--share": count / most,
      "data-month": opensMonth && MONTH.format(new Date(since)),
    };
    if (!count) return h("span", attributes);
    return leadTo(
      h("a", { ...attributes, "aria-label": label }),
      listOf({ since, until, versions: "all" }),
    );
  };
  return h("div.chart", weeks.map(bar));
}
