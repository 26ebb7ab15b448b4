// Forgotten entries, and restoring them.

import { restore } from "./actions.js";
import { get } from "./api.js";
import { changeDetector, fill, h } from "./dom.js";
import { actionButton, backLink, empty, time } from "./parts.js";
import { scope } from "./workspace.js";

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

function line(entry) {
  return h(
    "li",
    h(
      "div",
      h("strong", entry.title),
      h("small", `${entry.vault} · forgotten `, time(entry.forgotten)),
    ),
    actionButton({ "aria-label": `Restore ${entry.title}` }, () => restore(entry), "Restore"),
  );
}
