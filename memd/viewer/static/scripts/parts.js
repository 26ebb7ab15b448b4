// Small pieces that several views show.

import { $, fill, h, icon } from "./dom.js";
import { NO_PAGE, entryPage, leadTo } from "./place.js";
import { typeStyle } from "./theme.js";

const TOAST_MS = 10_000;
const READING_MS = 80; // for each character of a long message
const MINUTE = 60_000;
const NUMBER = new Intl.NumberFormat();
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const UTC_DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const DIFF_LINES = { "+": "ins", "-": "del", "@": "span.hunk" };

export const number = (count) => NUMBER.format(count);
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const entries = (count) => counted(count, "entry", "entries");

/** A date without a time, which is the same day everywhere. */
export const day = (date) => UTC_DAY.format(new Date(date));

/** A recent time as an age, and any other as a date: `date` if that is given. */
export function time(iso, date) {
  const minutes = Math.floor((Date.now() - new Date(iso)) / MINUTE);
  const isDate = iso.endsWith("T00:00:00Z");
  let words = date || isDate ? day(date ?? iso) : DAY.format(new Date(iso));
  if (minutes >= 0 && minutes < 24 * 60 && !isDate) {
    words = minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
  }
  return h("time", { datetime: iso, title: iso }, minutes === 0 ? "just now" : words);
}

/** A date with its time of day. */
export const moment = (iso) => h("time", { datetime: iso }, MOMENT.format(new Date(iso)));

export function badge(type) {
  const { label, colour } = typeStyle(type);
  return h("span.badge", { "--tint": colour }, label);
}

/** Text of which every second piece is a match. */
export const marked = (pieces) => pieces.map((text, n) => (n % 2 ? h("mark", text) : text));

/** A message of the daemon's, in which commands stand between backticks. */
export const message = (text) => text.split("`").map((each, n) => (n % 2 ? h("code", each) : each));

export const bullets = (messages) =>
  h(
    "ul",
    messages.map((each) => h("li", message(each))),
  );

export function diff(text) {
  const line = (each) => h(DIFF_LINES[each[0]] ?? "span", `${each}\n`);
  return text && h("pre.diff", text.trimEnd().split("\n").map(line));
}

export const entryLink = (entry, ...content) => leadTo(h("a", content), entryPage(entry));

export const backLink = () => leadTo(h("a.back", icon("back"), "Entries"), NO_PAGE);

export const empty = (heading, text, ...rest) =>
  h("div.empty", h("h2", heading), h("p", message(text)), rest);

export const callout = (kind, ...content) =>
  h(`div.callout.${kind}`, icon(kind === "good" ? "check" : "alert"), h("div", content));

let toastTimer;

/** Say what has just happened, with a button to take it back if there is an `undo`. */
export function toast(text, undo) {
  const clear = () => fill($("toast"));
  const button = undo && h("button", { id: "undo", onclick: () => clear() && undo() }, "Undo");
  fill($("toast"), h("span", message(text)), button);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clear, Math.max(TOAST_MS, text.length * READING_MS));
}

/** What to say after a write: that it is `done`, and whatever else the reply has to tell. */
export function outcome(done, { duplicate, redacted_lines: redacted, similar, warnings = [] }) {
  if (duplicate) return "This entry was there already.";
  return [
    done,
    redacted?.length && `A credential was redacted: “${redacted.join("”, “")}”.`,
    similar?.length && `It resembles “${similar[0].title}”.`,
    ...warnings.map((each) => `Warning: ${each.replace(/\.?$/, ".")}`),
  ]
    .filter(Boolean)
    .join(" ");
}

/** An event handler that shows the daemon's message if its request fails. */
export const reporting = (action) => () => action().catch((error) => toast(error.message));

/**
 * A button whose action, once it has succeeded, is not repeated. The second click of a double click
 * is ignored too, because by then another button may lie under the pointer.
 */
export function actionButton(attributes, action, ...content) {
  const onclick = async ({ detail }) => {
    if (detail > 1 || button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await action();
    } catch (error) {
      button.ariaDisabled = null;
      toast(error.message);
    }
  };
  const button = h("button", { ...attributes, onclick }, content);
  return button;
}

const notices = new Map();

/** Replace the lines that `source` shows in the bar at the top. */
export function notify(source, lines) {
  if (String(notices.get(source) ?? []) === String(lines)) return;
  notices.set(source, lines);
  const all = new Set([...notices.values()].flat());
  fill(
    $("notices"),
    [...all].map((line) => h("p", icon("alert"), h("span", message(line)))),
  );
}
