// What has been typed but not saved, and how it combines with changes on disk.

import { call, get } from "./api.js";
import { within } from "./workspace.js";

export const BLANK = { title: "", type: "", tags: [], evidence: [], body: "" };

/** Unsaved changes, each with the version of the entry that it was made to. They outlive a page. */
export const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** An entry to edit. If its header is broken, its whole file takes the place of its body. */
export async function read(vault, id, isWholeFile) {
  const entry = { ...BLANK, ...(await get("editable", { ...within(vault), id })) };
  entry.isWholeFile = isWholeFile ?? Boolean(entry.header_problems);
  return entry.isWholeFile ? { ...entry, body: entry.text } : entry;
}

/** The entry as it is on disk now, or null if it is gone. */
export async function reread({ vault, id, updated, contemporaries, isWholeFile }) {
  try {
    return await read(vault, id, isWholeFile);
  } catch (error) {
    if (error.code !== "not_found") throw error;
  }
  if (!contemporaries) return null;
  const sameSecond = { ...within(vault), since: updated, until: updated, all_versions: true };
  const { rows } = await get("entries", sameSecond);
  const renamed = rows.find((row) => !contemporaries.includes(row.id));
  return renamed ? read(vault, renamed.id) : null;
}

/** The values that differ from the base. Only they are saved, so the file keeps its other bytes. */
export function changesTo(base, values) {
  const spelled = (name, value) => JSON.stringify(name === "tags" ? value.toSorted() : value);
  const differs = ([name, value]) => spelled(name, value) !== spelled(name, base[name]);
  return Object.fromEntries(Object.entries(values).filter(differs));
}

/** What has changed on disk, as a diff. */
export async function difference(base, theirs) {
  const hasOwnTitle = [base, theirs].some(({ title, body }) => !body.includes(title));
  const labels = [...(hasOwnTitle ? ["title"] : []), "type", "tags", "evidence"];
  const asText = (entry) => {
    const names = base.isWholeFile ? [] : labels;
    const fields = names.map((name) => `${name}: ${[entry[name]].flat().join(", ")}\n`);
    return fields.join("") + entry.body;
  };
  return (await call("POST", "diff", { base: asText(base), theirs: asText(theirs) })).diff;
}

/** The entry on disk with `changes` applied to it. A title or a type that was typed wins. */
export async function merged(base, changes, theirs) {
  const mine = { ...base, ...changes };
  const list = (name) => {
    const [before, typed] = [new Set(base[name]), new Set(mine[name])];
    const kept = new Set(theirs[name]).difference(before.difference(typed));
    return [...kept.union(typed.difference(before))];
  };
  const bodies = { base: base.body, mine: mine.body, theirs: theirs.body };
  const { text: body, has_conflict: hasConflict } = await call("POST", "merge", bodies);
  const values = { ...theirs, ...changes, tags: list("tags"), evidence: list("evidence"), body };
  return { values, hasConflict };
}
