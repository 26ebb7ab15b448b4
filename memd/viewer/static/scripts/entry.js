// One entry, with its versions, its evidence and its neighbours.

import { call, get } from "./api.js";
import { changeDetector, fill, h, icon } from "./dom.js";
import { backLink, badge, callout, entryLink, message, reporting, time, toast } from "./parts.js";
import { NO_PAGE, go, leadTo } from "./place.js";
import { prose, render, wire } from "./prose.js";
import { restore } from "./trash.js";
import { shortPath, within, workspace } from "./workspace.js";

const DIFF_LINES = { "+": "ins", "-": "del", "@": "span.hunk" };

export function open(element, here) {
  const entryChanged = changeDetector();
  const htmlChanged = changeDetector();
  const linksChanged = changeDetector();
  let body;
  return async (isNews) => {
    const entry = await get("entry", { ...within(here.in), id: here.id });
    const hasChanged = entryChanged(entry, workspace.appearance);
    const hasImages = body?.querySelector("img[src^='/'], .unloaded"); // which no index follows
    if (!hasChanged && !isNews && !hasImages) return;
    const { html, links } = await render(entry);
    const isNewBody = htmlChanged(html, entry.title);
    if (isNewBody) body = prose(html, entry.title);
    if (linksChanged(links) || isNewBody || hasChanged) {
      const article = h("article", warnings(entry), properties(entry, links), body);
      fill(element, head(entry), article, aside(entry, links));
    }
  };
}

function head(entry) {
  const edit = h(
    "a.button",
    { id: "edit", title: "Edit (e)", "data-key": "edit" },
    icon("edit"),
    "Edit",
  );
  const onclick = reporting(() => forget(entry));
  return h(
    "header",
    backLink(),
    h(
      "div.toolbar",
      badge(entry.type),
      h("span.muted", "Updated ", time(entry.updated)),
      h(
        "div.actions",
        leadTo(edit, { view: "edit" }),
        h(
          "button",
          { id: "forget", title: "Forget (#)", "data-key": "forget", onclick },
          icon("trash"),
          "Forget",
        ),
      ),
    ),
    h("h1", { dir: "auto" }, entry.title),
    entry.tags.length &&
      h(
        "div.tags",
        entry.tags.map((tag) => leadTo(h("a.chip", `#${tag}`), { tag: [tag] })),
      ),
  );
}

/** The note's metadata, in which wikilinks lead to their entries. */
function properties(entry, links) {
  const piece = (text, n) => {
    if (n % 2 === 0) return text;
    const [left, right] = text.split("|").map((each) => each.trim());
    const [target, label = target] = right in links ? [right, left] : [left, right];
    return wire(h("a", { href: links[target.split("#")[0]] }, label));
  };
  const item = (value, n) => [n > 0 && ", ", value.split(/\[\[([^[\]]+)\]\]/).map(piece)];
  const rows = Object.entries(entry.properties ?? {}).map(([key, value]) => [
    h("dt", key),
    h("dd", { dir: "auto" }, [value].flat().map(item)),
  ]);
  return rows.length && h("dl.properties", rows);
}

async function forget({ vault, id, title }) {
  const forgotten = await call("DELETE", "entry", { ...within(vault), id });
  go(NO_PAGE);
  toast(
    `Forgot “${title}”.`,
    reporting(() => restore(forgotten)),
  );
}

function warnings(entry) {
  const { superseded_by: successors = [], resolved_by: resolvers = [], chain = [] } = entry;
  // Without a vault, an id is looked for in the whole project.
  const named = (id, n) => {
    const known = chain.find((each) => each.id === id);
    return [
      n > 0 && ", ",
      entryLink(known ?? { id, vault: workspace.project ? "" : entry.vault }, known?.title ?? id),
    ];
  };
  return [
    successors.length && callout("warning", "Superseded by ", successors.map(named), "."),
    resolvers.length && callout("good", "Resolved by ", resolvers.map(named), "."),
    entry.stale && staleness(entry),
    entry.warnings?.length &&
      callout(
        "warning",
        h("strong", "This file has problems"),
        h(
          "ul",
          entry.warnings.map((each) => h("li", message(each))),
        ),
      ),
  ];
}

function staleness({ vault, id, drift }) {
  const onclick = reporting(async () => {
    await call("POST", "confirm", { ...within(vault), id });
    toast("Confirmed against the code as it stands.");
  });
  const change = ({ citation, state, now, diff }) => [
    h(
      "p",
      h("code", citation),
      state === "gone" ? " is gone." : " has changed.",
      now && [" See ", h("code", now), "."],
    ),
    diff &&
      h(
        "pre.diff",
        diff
          .trimEnd()
          .split("\n")
          .map((line) => h(DIFF_LINES[line[0]] ?? "span", `${line}\n`)),
      ),
  ];
  return callout(
    "warning.stale",
    h("strong", "The code that this entry cites has changed"),
    drift.filter(({ state }) => state !== "moved").map(change),
    h("button", { onclick }, icon("check"), "It still holds"),
  );
}

function backlinksHeading({ backlinks = [], more_backlinks: more }) {
  return more ? `Backlinks (${backlinks.length} of ${backlinks.length + more})` : "Backlinks";
}

function aside(entry, links) {
  const section = (
    heading,
    items = [],
    show = (each) => entryLink(each, each.title),
    list = "ul",
  ) =>
    items.length &&
    h(
      "section",
      h("h2", heading),
      h(
        list,
        items.map((each) => h("li", show(each))),
      ),
    );
  const version = (each) =>
    each.id === entry.id && each.vault === entry.vault
      ? h("strong", each.title)
      : entryLink(each, each.title);
  const moved = entry.drift?.filter(({ state }) => state === "moved") ?? [];
  const cited = [...new Set([...(entry.evidence ?? []), ...moved.map((each) => each.citation)])];
  const evidence = (citation) => {
    const drift = entry.drift?.find((each) => each.citation === citation);
    const note =
      drift?.state === "moved"
        ? h("small", `now ${drift.now}`)
        : drift && h("span.flag.stale", drift.state);
    return [h("code", citation), " ", note];
  };
  const fact = (name, value, size = "") => value && [h(`dt${size}`, name), h(`dd${size}`, value)];
  return h(
    "aside",
    section("Versions", entry.chain, version, "ol.chain"),
    section("Evidence", cited, evidence),
    section("Links", Object.entries(links), ([text, href]) => wire(h("a", { href }, text))),
    section(backlinksHeading(entry), entry.backlinks),
    section("Related", entry.related),
    h(
      "section",
      h("h2", "Details"),
      h(
        "dl",
        fact("Vault", entry.vault),
        fact("Created", time(entry.created)),
        fact("Author", entry.author),
        fact("Id", h("code", entry.id), ".long"),
        fact("File", h("code", { title: entry.path }, shortPath(entry.path)), ".long"),
      ),
    ),
  );
}
