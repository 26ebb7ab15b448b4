// The project in view: its vaults and its appearance.

import { get } from "./api.js";
import { place } from "./place.js";

const GLOBAL = ":global";

export let workspace = null;
let loadedFor = null;

export const isCurrent = () => loadedFor === place().project;

export async function loadWorkspace() {
  const { project } = place();
  const loaded = await get("workspace", { project });
  if (project !== place().project) return loadWorkspace(); // the user has moved on meanwhile
  workspace = loaded;
  loadedFor = project;
}

/** What a request must say to cover the vaults in view. */
export const scope = () => ({
  cwd: workspace.project?.root,
  scope: workspace.project ? "both" : "all",
});

/** What a request must say to reach a vault from its own project. */
export function within(vault) {
  const owner = workspace.project ?? workspace.projects.find((p) => p.vaults.includes(vault));
  return { cwd: owner?.root, vault };
}

export const vaultNamed = (name) => workspace.vaults.find((vault) => vault.name === name);

export const writableVaults = () =>
  workspace.vaults.filter((vault) => vault.origin !== "conversations" && !vault.read_only_because);

/** The vaults that take entries, each as a label and a choice for `destination`. */
export function vaultChoices() {
  const names = writableVaults().map(({ name }) => name);
  const choices = names.map((name) => [name, name]);
  return names.includes("global") ? choices : [...choices, ["global", GLOBAL]];
}

/** What a request must say to write to a chosen vault, or without a choice to the usual one. */
export function destination(choice, cwd = workspace.project?.root) {
  if (choice && choice !== GLOBAL) return { cwd: cwd ?? within(choice).cwd, vault: choice };
  return { cwd, global: !cwd || choice === GLOBAL };
}

/** An id that names its entry among all vaults. */
export const fullId = ({ vault, id }) => `${vault}:${id}`;

export const siteTitle = () => workspace.appearance.title || workspace.project?.name || "memd";

export function shortPath(path) {
  const root = workspace.project?.root;
  if (root && path.startsWith(`${root}/`)) return path.slice(root.length + 1);
  return path.startsWith(`${workspace.home}/`) ? `~${path.slice(workspace.home.length)}` : path;
}
