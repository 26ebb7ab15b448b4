// The buttons that change an entry. Several pages show them.

import { call } from "./api.js";
import { icon } from "./dom.js";
import { actionButton, reporting, toast } from "./parts.js";
import { NO_PAGE, entryPage, go } from "./place.js";
import { within } from "./workspace.js";

export async function restore({ vault, id, version }) {
  const entry = await call("POST", "restore", { ...within(vault), id, version });
  go(entryPage(entry));
  toast(`Restored “${entry.title}”.`);
}

export async function forget({ vault, id, title }) {
  const forgotten = await call("DELETE", "entry", { ...within(vault), id });
  toast(
    `Forgot “${title}”.`,
    reporting(() => restore(forgotten)),
  );
}

export function forgetButton(entry, label = "Forget", attributes = {}) {
  const action = async () => {
    await forget(entry);
    go(NO_PAGE);
  };
  return actionButton(attributes, action, icon("trash"), label);
}

export function confirmButton({ vault, id }) {
  const action = async () => {
    await call("POST", "confirm", { ...within(vault), id });
    toast("Confirmed against the code as it stands.");
  };
  return actionButton({}, action, icon("check"), "It still holds");
}
