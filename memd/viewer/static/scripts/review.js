// The review queue: what in memory needs a person's judgement, the most useful first.

import { confirmButton, doneButton, forgetButton, undoing } from "./actions.js";
import { call, get } from "./api.js";
import { changeDetector, fill, h, memoized } from "./dom.js";
import { refreshPage } from "./pages.js";
import { actionButton, backLink, badge, bullets, callout, diff, empty } from "./parts.js";
import { entryLink, message, number, outcome, time, toast } from "./parts.js";
import { entryPage, leadTo } from "./place.js";
import { fullId, scope, vaultNamed, within } from "./workspace.js";

const PAGE = 20;
const MOST_SHOWN = 1000; // the limit of one request
const FENCE = /`{3,}\w*/g; // an excerpt is one line, so a block of code is shown inline
const KINDS = {
  conflict: "Same subject",
  repeat: "Repeat",
  stale: "Stale",
  citation: "Dead citation",
  todo: "Old todo",
  unused: "Never opened",
};

export function open(element) {
  const changed = changeDetector();
  const askedChanged = changeDetector();
  const cards = memoized(card);
  const asked = { ...scope(), kind: "", limit: PAGE };
  const ask = (changes) => () => {
    Object.assign(asked, changes);
    refreshPage(false);
  };
  const tab = ([kind, count]) => {
    const attributes = {
      "aria-pressed": String(kind === asked.kind),
      "data-key": `kind:${kind}`,
      onclick: ask({ kind, limit: PAGE }),
    };
    return h("button", attributes, KINDS[kind] ?? "All", h("span.count", number(count)));
  };
  return async (isNews) => {
    if (!element.hasChildNodes()) {
      // A large memory takes seconds, so the page is shown before the queue is asked for.
      fill(element, backLink(), h("h1", "Review"), h("p.muted", "Looking through memory…"));
      return setTimeout(refreshPage, 0, true);
    }
    if (!askedChanged(asked) && !isNews) return; // the queue is too costly to poll
    const { items, total, counts, notices } = await get("review", asked);
    if (!changed(asked, items, counts, notices)) return;
    const all = Object.values(counts).reduce((sum, count) => sum + count, 0);
    const kinds = Object.keys(KINDS).filter((kind) => counts[kind] || kind === asked.kind);
    const tabs = [["", all], ...kinds.map((kind) => [kind, counts[kind] ?? 0])];
    const more = { "data-key": "more", onclick: ask({ limit: asked.limit + PAGE }) };
    fill(
      element,
      backLink(),
      h("h1", "Review"),
      notices.length && callout("warning", bullets(notices)),
      kinds.length && h("div.tabs", tabs.map(tab)),
      cards(items),
      !total && empty("Nothing to review", "Repeats, stale entries and old todos appear here."),
      items.length < Math.min(total, MOST_SHOWN) && h("button.more", more, "Show more"),
    );
  };
}

function card({ kind, reason, entries, actions }) {
  // The queue may take a while to be read again, so a settled item is greyed out meanwhile.
  const then = async () => {
    element.inert = true;
    await refreshPage(true);
    element.inert = false; // if the item is still there, as after a quick Undo
    for (const used of element.querySelectorAll("[aria-disabled]")) used.ariaDisabled = null;
  };
  const side = (entry, n) => {
    const other = entries[1 - n];
    const buttons = {
      replace: () => settleButton("replace", entry, other, then),
      merge: () => settleButton("merge", entry, other, then),
      confirm: () => confirmButton(entry, { then }),
      done: () => doneButton(entry, { then }),
      edit: () => leadTo(h("a.button", "Edit"), { ...entryPage(entry), view: "edit" }),
      forget: () => forgetButton(entry, { then }),
    };
    const isReadOnly = vaultNamed(entry.vault)?.read_only_because;
    const offered = isReadOnly ? [] : actions.map((action) => buttons[action]?.());
    return h("div.side", excerpt(entry), h("div.actions", offered));
  };
  const element = h(
    "section.card",
    { "aria-label": entries.map(({ title }) => title).join(" and ") },
    h("header", h("h2", KINDS[kind]), h("small", message(reason)), keepButton(entries, then)),
    h("div.sides", entries.map(side)),
  );
  return element;
}

function excerpt(entry) {
  const changes = entry.drift?.map((each) => diff(each.diff));
  return [
    h("h3", { dir: "auto" }, entryLink(entry, entry.title)),
    h("div.facts", badge(entry.type), h("span.origin", entry.vault), time(entry.updated)),
    entry.text !== entry.title && h("p", { dir: "auto" }, message(entry.text.replace(FENCE, "`"))),
    entry.stale && changes,
  ];
}

/** Makes `kept` supersede `other`. With "merge", it takes in the other's text first. */
function settleButton(route, kept, other, then) {
  const action = async () => {
    const where = { ...within(kept.vault), id: kept.id };
    const { text } = await get("editable", where);
    const pair = { ...scope(), id: fullId(other), by: fullId(kept) };
    const written = await call("POST", `review/${route}`, pair);
    const before = { ...where, version: written.version, text };
    // A journal has no `supersedes`. The other entry is then in the trash, as a warning says.
    const undo = written.supersedes && undoing(() => call("PUT", "text", before));
    toast(outcome(`“${kept.title}” has replaced “${other.title}”.`, written), undo);
    then();
  };
  const [label, title] =
    route === "merge"
      ? ["Merge into this", "Add the other's text to this entry, which then supersedes it"]
      : ["Replace the other", "This entry supersedes the other"];
  return actionButton({ title }, action, label);
}

function keepButton(entries, then) {
  const send = (undo) =>
    call("POST", "review/keep", { ...scope(), ids: entries.map(fullId), undo });
  const action = async () => {
    await send(false);
    toast(
      "Kept. The review asks again only after a change.",
      undoing(() => send(true)),
    );
    then();
  };
  return actionButton({}, action, entries.length > 1 ? "Keep both" : "Keep as it is");
}
