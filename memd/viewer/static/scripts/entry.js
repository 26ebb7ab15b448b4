// One entry, with its versions, its evidence and its neighbours.

import { confirmButton, doneButton, forgetButton, moveMenu } from "./actions.js";
import { get } from "./api.js";
import { changeDetector, fill, h, icon } from "./dom.js";
import { backLink, badge, bullets, callout, counted, diff, entryLink, time } from "./parts.js";
import { entryPage, filtering, go, leadTo } from "./place.js";
import { prose, render, wire } from "./prose.js";
import { shortPath, vaultNamed, within, workspace } from "./workspace.js";

export function open(element, here) {
  const entryChanged = changeDetector();
  const htmlChanged = changeDetector();
  const linksChanged = changeDetector();
  let body;
  return async (isNews) => {
    const entry = await get("entry", { ...within(here.in), id: here.id });
    if (entry.conversation && !here.in) go(entryPage(entry), { replace: true }); // to its thread
    const hasChanged = entryChanged(entry, workspace.appearance);
    const hasImages = body?.querySelector("img[src^='/'], .unloaded"); // which no index follows
    if (!hasChanged && !isNews && !hasImages) return;
    const { html, links } = await render(within(entry.vault), entry);
    const isNewBody = htmlChanged(html, entry.title);
    if (isNewBody) body = prose(html, entry.title);
    if (linksChanged(links) || isNewBody || hasChanged) {
      const article = h("article", warnings(entry), properties(entry, links), body);
      fill(element, head(entry), article, aside(entry, links));
    }
  };
}

function head(entry) {
  const tag = (name) => leadTo(h("a.chip", `#${name}`), () => filtering({ tag: [name] }));
  return h(
    "header",
    backLink(),
    h(
      "div.toolbar",
      badge(entry.type),
      h("span.muted", "Updated ", time(entry.updated)),
      h("div.actions", actions(entry)),
    ),
    h("h1", { dir: "auto" }, entry.title),
    entry.tags.length && h("div.tags", entry.tags.map(tag)),
  );
}

function actions(entry) {
  const keyed = (id, title) => ({ id, title, "data-key": id });
  const link = (view, label, key) =>
    leadTo(h("a.button", keyed(view, `${label} (${key})`), icon(view), label), { view });
  const { origin, read_only_because: readOnlyBecause } = vaultNamed(entry.vault) ?? {};
  const isNote = origin !== "conversations";
  const replace = isNote && !entry.superseded_by && link("replace", "Replace", "r");
  const done = entry.type === "todo" && doneButton(entry, keyed("done", "Close or reopen (d)"));
  if (readOnlyBecause) {
    return [h("span.flag", { title: readOnlyBecause }, "Read-only"), done, replace];
  }
  return [
    done,
    isNote && link("edit", "Edit", "e"),
    replace,
    isNote && moveMenu(entry, keyed("move", "Move to another vault (m)")),
    forgetButton(entry, keyed("forget", "Forget (#)")),
  ];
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

function warnings(entry) {
  const { superseded_by: ids = [], resolvers = [], chain = [] } = entry;
  const named = (each, n) => [n > 0 && ", ", entryLink(each, each.title)];
  // Of a long chain only the end is given, so a successor may be known by its id alone.
  const successors = ids.map(
    (id) => chain.find((each) => each.id === id) ?? { id, title: id, vault: entry.vault },
  );
  // A todo that was closed as done names itself as its resolver.
  const others = resolvers.filter(({ id, vault }) => id !== entry.id || vault !== entry.vault);
  return [
    successors.length && callout("warning", "Superseded by ", successors.map(named), "."),
    resolvers.length &&
      callout("good", others.length ? ["Resolved by ", others.map(named), "."] : "This is done."),
    entry.stale && staleness(entry),
    entry.warnings?.length &&
      callout("warning", h("strong", "This file has problems"), bullets(entry.warnings)),
  ];
}

function staleness(entry) {
  const change = ({ citation, state, now, diff: lines }) => [
    h(
      "p",
      h("code", citation),
      state === "gone" ? " is gone." : " has changed.",
      now && [" See ", h("code", now), "."],
    ),
    diff(lines),
  ];
  return callout(
    "warning.stale",
    h("strong", "The code that this entry cites has changed"),
    entry.drift.filter(({ state }) => state !== "moved").map(change),
    !vaultNamed(entry.vault)?.read_only_because && confirmButton(entry),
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
  const { usage } = entry;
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
        fact("Offered", usage && counted(usage.briefed + usage.offered, "time")),
        fact("Opened", usage && counted(usage.opened, "time")),
        fact("Id", h("code", entry.id), ".long"),
        fact("File", h("code", { title: entry.path }, shortPath(entry.path)), ".long"),
      ),
    ),
  );
}
