// A conversation as a thread, opened at one of its turns.

import { forgetButton, keepTurnButton } from "./actions.js";
import { get } from "./api.js";
import { facts } from "./conversations.js";
import { changeDetector, fill, h, memoized } from "./dom.js";
import { refreshPage } from "./pages.js";
import { backLink, counted, entries, entryLink, moment, time } from "./parts.js";
import { prose } from "./prose.js";
import { within } from "./workspace.js";

const PAGE = 20;
const SPOKEN = ["User", "Agent"];
const BRIEFING = "session-start";
const OCCASIONS = {
  [BRIEFING]: "in its briefing",
  prompt: "for this prompt",
  file: "about the files that it touched",
  failure: "after a command failed",
};

export function open(element, here) {
  const changed = changeDetector();
  const askedChanged = changeDetector();
  const asked = { ...within(here.in), id: here.id, before: 2, after: PAGE };
  const turnElements = memoized((turn) => turnOf(turn, here));
  const more = (side, count, word) => {
    const onclick = () => {
      asked[side] += PAGE;
      refreshPage(false);
    };
    return count && h("button.more", { "data-key": side, onclick }, counted(count, `${word} turn`));
  };
  return async (isNews) => {
    if (!askedChanged(asked) && !isNews) return;
    const thread = await get("thread", asked);
    if (!changed(thread)) return;
    const turns = turnElements(thread.turns);
    const start = thread.turns.findIndex((turn) => turn.id === here.id);
    if (start > 0) turns[start].dataset.start = "";
    fill(
      element,
      head(thread.conversation),
      more("before", thread.earlier, "earlier"),
      turns,
      more("after", thread.later, "later"),
    );
  };
}

function head(conversation) {
  const { vault, title, resume, updated } = conversation;
  const whole = { vault, title, id: conversation.conversation };
  return h(
    "header",
    backLink(),
    h(
      "div.toolbar",
      h("span.muted", facts(conversation), " · ", time(updated)),
      h("div.actions", forgetButton(whole, { label: "Forget all" })),
    ),
    h("h1", { dir: "auto" }, title),
    resume && h("p.muted.resume", "Resume it with ", h("code", resume)),
  );
}

function turnOf({ id, title, time: when, steps, told }, here) {
  // What the agent did between two things that were said is folded into one line.
  const runs = [];
  for (const step of steps) {
    const last = runs.at(-1);
    if (last && ![last[0], step].some(({ kind }) => SPOKEN.includes(kind))) last.push(step);
    else runs.push([step]);
  }
  const shown = (run) => {
    const [{ kind, text }] = run;
    if (kind === "User") return h("p.prompt", { dir: "auto" }, text);
    return kind === "Agent" ? prose(text) : work(run);
  };
  const [opening, ...rest] = runs.map(shown);
  const { briefings = [], offers = [] } = Object.groupBy(told, ({ hook }) =>
    hook === BRIEFING ? "briefings" : "offers",
  );
  const turn = { vault: here.in, id, title };
  const isStart = id === here.id; // the thread cannot stay open without this turn
  const forget = forgetButton(turn, { then: isStart ? null : () => refreshPage(true) });
  return h(
    "section.turn",
    { "aria-label": title, "aria-current": isStart && "true" },
    h("div.toolbar", h("small", moment(when)), h("div.actions", keepTurnButton(turn), forget)),
    briefings.map(toldOf),
    opening,
    offers.map(toldOf),
    rest,
  );
}

/** What memd told the agent. A briefing is long, so it starts folded. */
function toldOf({ hook, entries: given, missing }) {
  const summary = `memd gave the agent ${entries(given.length + missing)} ${OCCASIONS[hook] ?? ""}`;
  return h(
    "details.told",
    { open: hook !== BRIEFING },
    h("summary", summary),
    h(
      "ul",
      given.map((each) => h("li", entryLink(each, each.title))),
      missing && h("li.muted", `${entries(missing)} since forgotten or moved`),
    ),
  );
}

function work(steps) {
  const count = (...kinds) => steps.filter(({ kind }) => kinds.includes(kind)).length;
  const [commands, failed, files] = [count("Ran", "Failed"), count("Failed"), count("Changed")];
  const summary = [
    commands && counted(commands, "command"),
    failed && `${failed} failed`,
    files && `${counted(files, "file")} changed`,
  ];
  const line = ({ kind, text, output }) =>
    h(
      `li.${kind.toLowerCase()}`,
      h("small", kind),
      h("pre", text, output && h("samp", `\n${output}`)),
    );
  return h(
    "details.work",
    h("summary", summary.filter(Boolean).join(", ")),
    h("ul", steps.map(line)),
  );
}
