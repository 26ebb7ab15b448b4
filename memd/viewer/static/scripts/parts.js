// Small pieces that several views show.

import { $, fill, h, icon } from "./dom.js";
import { NO_PAGE, entryPage, leadTo } from "./place.js";
import { typeStyle } from "./theme.js";

const TOAST_MS = 10_000;
const MINUTE = 60_000;
const NUMBER = new Intl.NumberFormat();
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const UTC_DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const number = (count) => NUMBER.format(count);
export const entries = (count) => `${number(count)} ${count === 1 ? "entry" : "entries"}`;

/** A date without a time, which is the same day everywhere. */
export const day = (date) => UTC_DAY.format(new Date(date));

/** A recent time as an age, any other as a date. */
export function time(iso) {
  const minutes = Math.floor((Date.now() - new Date(iso)) / MINUTE);
  let words = iso.endsWith("T00:00:00Z") ? day(iso) : DAY.format(new Date(iso));
  if (minutes >= 0 && minutes < 24 * 60 && !iso.endsWith("T00:00:00Z")) {
    words = minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
  }
  return h("time", { datetime: iso, title: iso }, minutes === 0 ? "just now" : words);
}

export function badge(type) {
  const { label, colour } = typeStyle(type);
  return h("span.badge", { "--tint": colour }, label);
}

/** Text of which every second piece is a match. */
export const marked = (pieces) => pieces.map((text, n) => (n % 2 ? h("mark", text) : text));

/** A message of the daemon's, in which commands stand between backticks. */
export const message = (text) => text.split("`").map((each, n) => (n % 2 ? h("code", each) : each));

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
  toastTimer = setTimeout(clear, TOAST_MS);
}

/** An event handler that shows the daemon's message if its request fails. */
export const reporting = (action) => () => action().catch((error) => toast(error.message));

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
