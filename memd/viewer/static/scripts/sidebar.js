// The project switcher, the links to pages, and the filters with their counts.

import { $, changeDetector, fill, h, icon } from "./dom.js";
import { day, number } from "./parts.js";
import { NO_FILTERS, NO_PAGE, filtering, go, leadTo, place } from "./place.js";
import { typeStyle } from "./theme.js";
import { shortPath, workspace } from "./workspace.js";

const FEW = 6;
const AGES = new Map([
  ["1d", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
  ["365d", "Past year"],
]);

const placesChanged = changeDetector();
const filtersChanged = changeDetector();
const datesChanged = changeDetector();
const expanded = new Set();
const filter = (changes) => go(filtering(changes));
const groups = { vault: h("div"), type: h("div"), tag: h("div"), since: h("div") };
const dates = { since: dateField("since"), until: dateField("until") };
const versions = h("input", {
  type: "checkbox",
  onchange: () => filter({ versions: versions.checked ? "all" : "" }),
});

/** Narrows the tags on offer, of which a vault can have thousands. */
export const tagFinder = h("input.finder", {
  type: "search",
  "aria-label": "Find a tag",
  placeholder: "Find a tag",
  hidden: true,
});

fill(
  $("filters"),
  groups.vault,
  groups.type,
  groups.tag,
  tagFinder,
  groups.since,
  h("div.dates", h("label", "From", dates.since), h("label", "To", dates.until)),
  h("label.choice", versions, h("span", "Superseded and done")),
);

export function showPlaces() {
  const { view, id } = place();
  const page = id ? "" : view;
  if (!placesChanged(workspace.project, workspace.projects, page, !id)) return;
  const link = (name, label, picture, isHere = page === name) => {
    const attributes = { "aria-current": isHere && "page", "data-key": label };
    return leadTo(h("a.choice", attributes, icon(picture), label), { ...NO_PAGE, view: name });
  };
  fill(
    $("places"),
    projectSwitcher(),
    h("div.narrow", link("", "Entries", "list", !page)),
    h("div.narrow", link("overview", "Overview", "chart")),
    h("div.wide", link("overview", "Overview", "chart", !id && ["", "overview"].includes(page))),
    link("review", "Review", "review"),
    link("conversations", "Conversations", "chat"),
    link("trash", "Trash", "trash"),
  );
}

export function showFilters(counts) {
  const { vault, type, tag, since, until, versions: which } = place();
  if (datesChanged(since, until)) showDates({ since, until });
  versions.checked = Boolean(which);
  const chosen = { vault: vault ? [vault] : [], type, tag, since: AGES.has(since) ? [since] : [] };
  if (!filtersChanged(counts, workspace.appearance, [...expanded], chosen)) return;
  const plain = (text) => h("span", { title: text }, text);
  const dotted = (value) => {
    const { label, colour } = typeStyle(value);
    return [h("i.dot", { "--tint": colour }), plain(label)];
  };
  const group = (name, heading, label, change) =>
    fill(groups[name], choices(name, heading, counts, chosen[name], label, change));
  // A count is what its value leaves. So a tag adds to the others, and a type takes their place.
  group("vault", "Vault", plain, (v) => ({ vault: v === vault ? "" : v }));
  group("type", "Type", dotted, (v) => ({ type: type.includes(v) ? without(type, v) : [v] }));
  group(
    "tag",
    "Tag",
    (v) => plain(`#${v}`),
    (v) => ({ tag: tag.includes(v) ? without(tag, v) : [...tag, v] }),
  );
  group(
    "since",
    "Updated",
    (v) => plain(AGES.get(v)),
    (v) => ({ since: v === since ? "" : v, until: "" }),
  );
  tagFinder.hidden = counts.tag.length <= FEW && !tagFinder.value && !tagFinder.matches(":focus");
}

/** One filter's values with their counts. `change(value)` says what a click on one does. */
function choices(name, heading, counts, chosen, label, change) {
  const values = new Map(counts[name]);
  for (const value of chosen) if (!values.has(value)) values.set(value, null);
  const shown = [...values].filter(([v], n) => n < FEW || expanded.has(name) || chosen.includes(v));
  const choice = ([value, count]) => {
    const attributes = {
      "aria-pressed": String(chosen.includes(value)),
      "data-key": `${name}:${value}`,
      onclick: () => filter(change(value)),
    };
    const figure = count !== null && h("span.count", number(count));
    return h("button.choice", attributes, label(value), figure);
  };
  const expand = () => {
    if (!expanded.delete(name)) expanded.add(name);
    showFilters(counts);
  };
  const more = expanded.has(name) ? "Fewer" : `${values.size - shown.length} more`;
  return (
    values.size &&
    h(
      "section",
      { "aria-label": heading },
      h("h2", heading),
      shown.map(choice),
      values.size > FEW && h("button.choice.more", { "data-key": name, onclick: expand }, more),
    )
  );
}

/** Assigning to a date field, even its own value, would interrupt typing in it. */
function showDates(bounds) {
  for (const [name, bound] of Object.entries(bounds)) {
    const value = isDate(bound) ? bound : "";
    if (dates[name].value !== value) dates[name].value = value;
  }
}

/** Show a button for each filter in force, which takes it off. Returns whether there are any. */
export function showAppliedFilters() {
  const { vault, type, tag, since, until, versions: which } = place();
  const chip = (label, change) => {
    const onclick = ({ currentTarget: { nextSibling, previousSibling } }) => {
      (nextSibling ?? previousSibling ?? $("sort")).focus();
      go(change);
    };
    const attributes = { "aria-label": `Remove ${label}`, "data-key": label, onclick };
    return h("button.chip", attributes, h("span", label), icon("close"));
  };
  const spelled = (date) => (isDate(date) ? day(date) : date);
  return fill(
    $("applied"),
    vault && chip(vault, { vault: "" }),
    type.map((each) => chip(typeStyle(each).label, { type: without(type, each) })),
    tag.map((each) => chip(`#${each}`, { tag: without(tag, each) })),
    since && chip(AGES.get(since) ?? `From ${spelled(since)}`, { since: "" }),
    until && chip(`To ${spelled(until)}`, { until: "" }),
    which && chip("Superseded and done", { versions: "" }),
  ).hasChildNodes();
}

function without(list, value) {
  return list.filter((each) => each !== value);
}

function projectSwitcher() {
  const { project, projects } = workspace;
  const option = ({ name, root }) => {
    const isAmbiguous = projects.some((other) => other.name === name && other.root !== root);
    const label = isAmbiguous ? `${name} (${shortPath(root)})` : name;
    return h("option", { value: root, selected: root === project?.root }, label);
  };
  const onchange = (event) => go({ ...NO_FILTERS, ...NO_PAGE, project: event.target.value });
  const attributes = { "aria-label": "Project", "data-key": "project", onchange };
  return h("select", attributes, new Option("All memory", ""), projects.map(option));
}

function dateField(name) {
  const onchange = ({ target }) => target.validity.valid && filter({ [name]: target.value });
  return h("input", { type: "date", min: "1970-01-01", max: "9999-12-31", onchange });
}

function isDate(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}
