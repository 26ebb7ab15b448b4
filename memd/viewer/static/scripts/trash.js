// Forgotten entries, and restoring them.

import { call, get } from "./api.js";
import { changeDetector, fill, h } from "./dom.js";
import { backLink, empty, reporting, time, toast } from "./parts.js";
import { entryPage, go } from "./place.js";
import { scope, within } from "./workspace.js";

export function open(element) {
  const changed = changeDetector();
  return async () => {
    const { entries } = await get("trash", scope());
    if (!changed(entries)) return;
    fill(
      element,
      backLink(),
      h("h1", "Trash"),
      entries.length
        ? [
            h("p.muted", "No search or agent sees these entries."),
            h("ul.card.lines", entries.map(line)),
          ]
        : empty(
            "The trash is empty",
            "An entry that you forget waits here, in case you want it back.",
          ),
    );
  };
}

export async function restore({ vault, id, version }) {
  const entry = await call("POST", "restore", { ...within(vault), id, version });
  go(entryPage(entry));
  toast(`Restored “${entry.title}”.`);
}

function line(entry) {
  const attributes = {
    "aria-label": `Restore ${entry.title}`,
    onclick: reporting(() => restore(entry)),
  };
  return h(
    "li",
    h(
      "div",
      h("strong", entry.title),
      h("small", `${entry.vault} · forgotten `, time(entry.forgotten)),
    ),
    h("button", attributes, "Restore"),
  );
}
