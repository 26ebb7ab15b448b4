// The recorded conversations, the last active first.

import { get } from "./api.js";
import { changeDetector, fill, h } from "./dom.js";
import { refreshPage } from "./pages.js";
import { backLink, counted, empty, entryLink, time } from "./parts.js";
import { scope } from "./workspace.js";

const PAGE = 30;

export function open(element) {
  const changed = changeDetector();
  let pages = 1;
  let shown = [];
  const onclick = () => {
    pages += 1;
    refreshPage(false);
  };
  return async (isNews) => {
    if (isNews) shown = [];
    while (shown.length < pages && shown.at(-1)?.has_more !== false) {
      const offset = shown.length * PAGE;
      shown.push(await get("conversations", { ...scope(), limit: PAGE, offset }));
    }
    if (!changed(shown)) return;
    const lines = shown.flatMap((page) => page.conversations).map(line);
    fill(
      element,
      backLink(),
      h("h1", "Conversations"),
      lines.length
        ? [h("p.muted", "The search box finds their turns too."), h("ul.card.lines", lines)]
        : empty("No conversations yet", "`memctl history import` reads those of your agents."),
      shown.at(-1).has_more && h("button.more", { "data-key": "more", onclick }, "Show more"),
    );
  };
}

/** Who held a conversation, on which branch, and how long it is. */
export const facts = ({ agent, branch, turns }) =>
  [agent, branch, counted(turns, "turn")].filter(Boolean).join(" · ");

const line = (conversation) =>
  h(
    "li",
    h("div", entryLink(conversation, conversation.title), h("small", facts(conversation))),
    h("small", time(conversation.updated)),
  );
