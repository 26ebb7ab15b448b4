// The buttons that change an entry. Several pages show them, and say what is to follow: `then`.

import { call } from "./api.js";
import { h, icon } from "./dom.js";
import { refreshPage } from "./pages.js";
import { actionButton, outcome, reporting, toast } from "./parts.js";
import { NO_PAGE, entryPage, go } from "./place.js";
import {
  destination,
  fullId,
  vaultChoices,
  within,
  workspace,
  writableVaults,
} from "./workspace.js";

const named = ({ vault, id }) => ({ ...within(vault), id });
const reload = () => refreshPage(true);
const show = (entry) => go(entryPage(entry));

/** A toast's Undo, after which the page is read again. */
export const undoing = (action) => reporting(() => action().then(reload));

export async function restore(forgotten, then = show) {
  const entry = await call("POST", "restore", { ...named(forgotten), version: forgotten.version });
  then(entry);
  toast(`Restored “${entry.title}”.`);
}

/** Without `then`, the entry's page closes, and opens again on Undo. */
export function forgetButton(entry, { label = "Forget", then, ...attributes } = {}) {
  const action = async () => {
    const forgotten = await call("DELETE", "entry", named(entry));
    toast(
      `Forgot “${entry.title}”.`,
      reporting(() => restore(forgotten, then ? reload : show)),
    );
    return then ? then() : go(NO_PAGE);
  };
  return actionButton(attributes, action, icon("trash"), label);
}

export function confirmButton(entry, { then = reload } = {}) {
  const action = async () => {
    const written = await call("POST", "confirm", named(entry));
    toast(outcome("Confirmed against the code as it stands.", written));
    then();
  };
  return actionButton({}, action, icon("check"), "It still holds");
}

/** Closes an open todo, and opens a closed one again. */
export function doneButton(entry, { then = reload, ...attributes } = {}) {
  const isClosed = Boolean(entry.resolved_by);
  const send = (undo) => call("POST", "done", { ...named(entry), undo });
  const action = async () => {
    await send(isClosed);
    if (isClosed) toast(`Reopened “${entry.title}”.`);
    else
      toast(
        `Closed “${entry.title}”.`,
        undoing(() => send(true)),
      );
    then();
  };
  return actionButton(attributes, action, icon("check"), isClosed ? "Reopen" : "Done");
}

function move(entry, choice) {
  const { cwd } = within(entry.vault);
  return call("POST", "move", { ...destination(choice, cwd), id: fullId(entry) });
}

/** A button with a menu of the vaults that an entry can move to. */
export function moveMenu(entry, attributes) {
  const item = ([label, choice]) => {
    const action = async () => {
      const moved = await move(entry, choice);
      go(entryPage(moved), { replace: true });
      toast(outcome(`Moved to ${moved.vault}.`, moved));
    };
    return actionButton({ class: "choice" }, action, label);
  };
  const choices = vaultChoices().filter(([, choice]) => choice !== entry.vault);
  const hasOwnVault = writableVaults().some(({ name }) => workspace.project?.vaults.includes(name));
  if (workspace.project && !hasOwnVault) choices.unshift(["This project", ""]);
  return (
    choices.length && [
      h("button", { ...attributes, popovertarget: "destinations" }, icon("move"), "Move"),
      h("div.menu", { id: "destinations", popover: "auto" }, choices.map(item)),
    ]
  );
}

/** Copies a turn into a note, in the usual vault of the turn's project. */
export function keepTurnButton(turn) {
  const action = async () => {
    const note = await move(turn, "");
    show(note);
    toast(outcome(`Kept as a note in ${note.vault}.`, note));
  };
  return actionButton({}, action, icon("plus"), "Keep as a note");
}
