// The project switcher, the links to pages, and the filters with their counts.

import { $, changeDetector, fill, h, icon } from "./dom.js";
import { day, number } from "./parts.js";
import { NO_FILTERS, NO_PAGE, go, leadTo, place } from "./place.js";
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
const expanded = new Set();
const groups = h("div");
const dates = { since: dateField("since"), until: dateField("until") };
const versions = h("input", {
  type: "checkbox",
  onchange: () => go({ versions: versions.checked ? "all" : "" }),
});

fill(
  $("filters"),
  groups,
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
    link("trash", "Trash", "trash"),
  );
}

export function showFilters(counts) {
  const { vault, type, tag, since, until, versions: which } = place();
  if (
    !filtersChanged(
      counts,
      workspace.appearance,
      [...expanded],
      vault,
      type,
      tag,
      since,
      until,
      which,
    )
  )
    return;
  const toggled = (list, value) =>
    list.includes(value) ? list.filter((v) => v !== value) : [...list, value];
  const group = (name, heading, chosen, label, change) => {
    const values = new Map(counts[name]);
    for (const value of chosen) if (!values.has(value)) values.set(value, 0);
    const shown = [...values].filter(
      ([v], n) => n < FEW || expanded.has(name) || chosen.includes(v),
    );
    const choice = ([value, count]) => {
      const attributes = {
        "aria-pressed": String(chosen.includes(value)),
        "data-key": `${name}:${value}`,
        onclick: () => go(change(value)),
      };
      return h("button.choice", attributes, label(value), h("span.count", number(count)));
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
  };
  const plain = (text) => h("span", { title: text }, text);
  const dotted = (value) => {
    const { label, colour } = typeStyle(value);
    return [h("i.dot", { "--tint": colour }), plain(label)];
  };
  fill(
    groups,
    group("vault", "Vault", vault ? [vault] : [], plain, (v) => ({ vault: v === vault ? "" : v })),
    group("type", "Type", type, dotted, (v) => ({ type: toggled(type, v) })),
    group(
      "tag",
      "Tag",
      tag,
      (v) => plain(`#${v}`),
      (v) => ({ tag: toggled(tag, v) }),
    ),
    group(
      "since",
      "Updated",
      AGES.has(since) ? [since] : [],
      (v) => plain(AGES.get(v)),
      (v) => ({ since: v === since ? "" : v, until: "" }),
    ),
  );
  for (const [name, value] of Object.entries({ since, until })) {
    if (dates[name] !== document.activeElement) dates[name].value = isDate(value) ? value : "";
  }
  versions.checked = Boolean(which);
}

/** A button for each filter in force, which takes it off. */
export function appliedFilters() {
  const { vault, type, tag, since, until, versions: which } = place();
  const chip = (label, change) =>
    h(
      "button.chip",
      { "aria-label": `Remove ${label}`, onclick: () => go(change) },
      h("span", label),
      icon("close"),
    );
  const spelled = (date) => (isDate(date) ? day(date) : date);
  return [
    vault && chip(vault, { vault: "" }),
    type.map((each) => chip(typeStyle(each).label, { type: type.filter((v) => v !== each) })),
    tag.map((each) => chip(`#${each}`, { tag: tag.filter((v) => v !== each) })),
    since && chip(AGES.get(since) ?? `From ${spelled(since)}`, { since: "" }),
    until && chip(`To ${spelled(until)}`, { until: "" }),
    which && chip("Superseded and done", { versions: "" }),
  ]
    .flat()
    .filter(Boolean);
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
  const onchange = ({ target }) => target.validity.valid && go({ [name]: target.value });
  return h("input", { type: "date", min: "1970-01-01", max: "9999-12-31", onchange });
}

function isDate(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}
