// The keyboard. The dialog in index.html lists these keys.

import { $ } from "./dom.js";
import { NO_PAGE, go, isEditing } from "./place.js";
import { step } from "./results.js";
import { toggleScheme } from "./theme.js";

const press = (id) => () => $(id)?.click();
const move = (by) => async () => (await step(by))?.focus({ preventScroll: true });

const ANYWHERE = {
  "/": () => {
    $("query").focus();
    $("query").select();
  },
  "?": () => $("keys").showModal(),
  "#": press("forget"),
  d: press("done"),
  e: press("edit"),
  f: () => {
    $("app").classList.add("filtering");
    $("filters").querySelector("button")?.focus();
  },
  j: move(1),
  k: move(-1),
  m: press("move"),
  n: press("new"),
  o: () => go({ ...NO_PAGE, view: "overview" }),
  r: press("replace"),
  t: toggleScheme,
  u: press("undo"),
  Escape: () => {
    if ($("app").classList.contains("filtering")) $("app").classList.remove("filtering");
    else go(isEditing() ? { view: "" } : NO_PAGE);
  },
};

const IN_LIST = { ...ANYWHERE, ArrowDown: move(1), ArrowUp: move(-1) };

const IN_SEARCH = {
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  Enter: async () => (await step(0)) && $("page").focus(),
  Escape: () => ($("query").value ? go({ q: "" }) : $("query").blur()),
};

function actionFor({ key, target, ctrlKey, metaKey, altKey, isComposing }) {
  if (isComposing || document.querySelector("dialog[open], :popover-open")) return null;
  if (metaKey || (ctrlKey && !altKey)) return key === "Enter" ? press("save") : null;
  if (target === $("query")) return IN_SEARCH[key];
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    return key === "Escape" ? () => target.blur() : null;
  }
  return ($("rows").contains(target) ? IN_LIST : ANYWHERE)[key];
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

$("help").onclick = ANYWHERE["?"];
$("keys").querySelector("button").onclick = () => $("keys").close();
