// Adding, editing and replacing an entry. What was typed is dropped only when the user says so.

import { call, get, oneAtATime, pause } from "./api.js";
import { fill, h } from "./dom.js";
import { BLANK, changesTo, difference, drafts, merged, read, reread } from "./drafts.js";
import { EntryForm } from "./form.js";
import { bullets, callout, diff, message, outcome, reporting, toast } from "./parts.js";
import { entryPage, go, place } from "./place.js";
import { destination, within, writableVaults } from "./workspace.js";

const CHECK_DELAY_MS = 400;
const CONFLICT_MARKER = /^(<{7} yours|>{7} on disk)$/m;

export function open(element, here) {
  const key = `${here.view}:${here.in}:${here.id}`;
  let editor;
  return async () => {
    if (editor) return editor.compare();
    editor = new Editor(key, drafts.get(key) ?? (await firstDraft(here)));
    fill(element, editor.element);
    if (editor.base.evidence.length) editor.checkSoon();
    return drafts.has(key) && editor.compare();
  };
}

/** A replacement starts as a copy of the entry that it `replaces`, in the same vault if it can. */
async function firstDraft({ view, in: vault, id }) {
  if (view === "new") return { base: BLANK };
  if (view === "edit") return { base: await read(vault, id) };
  const replaces = await get("entry", { ...within(vault), id });
  const { title, type, tags, evidence = [], body } = replaces;
  const home = writableVaults().find(({ name, types }) => name === replaces.vault && !types);
  return { base: { title, type, tags, evidence, body }, replaces, choice: home?.name };
}

const button = (label, action) =>
  h("button", { type: "button", onclick: reporting(action) }, label);

class Editor {
  constructor(key, { base, replaces, changes, choice }) {
    Object.assign(this, { key, base, replaces });
    this.form = new EntryForm(base);
    this.form.show({ ...base, ...changes }, choice);
    this.onDisk = h("div", { role: "alert" });
    this.objections = h("div", { role: "alert" });
    this.checkSoon = oneAtATime(async () => {
      await pause(CHECK_DELAY_MS);
      if (!this.isSaving) await this.check().catch((error) => this.object(error));
    });
    const onsubmit = (event) => {
      event.preventDefault();
      this.save();
    };
    const heading = base.id ? "Edit entry" : replaces ? "Replace entry" : "New entry";
    this.element = h(
      "form",
      { onsubmit, oninput: () => this.noteInput() },
      h(
        "div.toolbar",
        h("h1", heading),
        h(
          "div.actions",
          button("Cancel", async () => this.discard()),
          h("button.primary", { id: "save", title: "Save (Ctrl+Enter)" }, "Save"),
        ),
      ),
      replaces &&
        h("p.muted", `This takes the place of “${replaces.title}”, which stays as its history.`),
      base.isWholeFile &&
        callout(
          "warning",
          h("strong", "The header cannot be read, so this is the whole file."),
          bullets(base.header_problems),
        ),
      this.onDisk,
      this.form.element,
      this.objections,
    );
  }

  get changes() {
    return changesTo(this.base, this.form.values);
  }

  noteInput() {
    const { key, base, replaces, changes } = this;
    if (!Object.keys(changes).length) drafts.delete(key);
    else drafts.set(key, { base, replaces, changes, choice: this.form.choice });
    this.checkSoon();
  }

  /** Show the daemon's warnings about the draft, or throw its reason to refuse it. */
  async check() {
    const { id, isWholeFile } = this.base;
    if (CONFLICT_MARKER.test(this.changes.body ?? "")) {
      throw new Error("Both sides changed the lines between `<<<<<<<` and `>>>>>>>`. Choose.");
    }
    const { cwd, vault } = destination(this.form.choice);
    const { values } = this.form;
    const fields = id ? { ...this.changes, evidence: values.evidence } : values;
    const { warnings } = isWholeFile
      ? { warnings: [] }
      : await call("POST", "check", { cwd, vault, id, ...fields });
    fill(this.objections, warnings.length && callout("warning", bullets(warnings)));
  }

  /** That the entry has changed or gone is for `compare` to say. */
  object(error) {
    const isOnDisk = this.base.id && ["not_found", "conflict"].includes(error.code);
    const isSaid = isOnDisk && this.onDisk.hasChildNodes();
    fill(this.objections, !isSaid && callout("warning", message(error.message)));
  }

  /** Look at the disk, and say so if the entry is no longer the one that the edit began with. */
  async compare() {
    if (!this.base.id || this.isSaving) return;
    const { base } = this;
    const theirs = await reread(base).catch(() => base); // the draft must stay in view
    const version = theirs?.version ?? "gone";
    if (this.isSaving || base !== this.base || version === (this.reported ?? base.version)) return;
    this.reported = version;
    if (!theirs) return this.offerToSaveAgain();
    if (version === base.version) return fill(this.onDisk);
    if (!drafts.has(this.key)) return this.rebase(theirs, theirs);
    this.report(
      "This entry has changed on disk. Your text is kept below.",
      diff(await difference(base, theirs)),
      button("Merge with mine", () => this.merge(theirs)),
      button("Discard mine", async () => this.discard(theirs)),
    );
  }

  report(heading, details, ...buttons) {
    const actions = h("div.actions", buttons);
    fill(this.onDisk, callout("warning", h("strong", heading), details, actions));
  }

  async merge(theirs) {
    const { changes } = this;
    const { values, hasConflict } = await merged(this.base, changes, theirs);
    if (JSON.stringify(changes) !== JSON.stringify(this.changes)) return this.merge(theirs);
    this.rebase(theirs, values);
    if (!hasConflict) fill(this.onDisk, callout("good", "Both changes are in the text below."));
  }

  rebase(base, values) {
    this.base = base;
    this.form.show(values);
    fill(this.onDisk);
    this.noteInput();
  }

  offerToSaveAgain() {
    const save = () => {
      const { path, text, type, body, isWholeFile } = this.base;
      if (this.form.journalTypes)
        return this.send("POST", "entry", { type, body, ...this.changes });
      const file = isWholeFile ? { text: this.form.body } : { text: text ?? "", ...this.changes };
      return this.send("POST", "recreate", { path, ...file });
    };
    this.report(
      "This entry is no longer on disk. Your text is kept below.",
      null,
      button("Save it again", () => this.submit(save)),
    );
  }

  save() {
    const { id, version, isWholeFile } = this.base;
    if (id && !drafts.has(this.key)) return this.discard();
    return this.submit(async () => {
      await this.check();
      if (isWholeFile) return this.send("PUT", "text", { id, version, text: this.form.body });
      if (id) return this.send("PATCH", "entry", { id, version, ...this.changes });
      const supersedes = this.replaces && [this.replaces.id];
      return this.send("POST", "entry", { ...this.form.values, supersedes });
    });
  }

  send(method, route, fields) {
    return call(method, route, { ...destination(this.form.choice), ...fields });
  }

  async submit(write) {
    if (this.isSaving) return;
    this.isSaving = true;
    try {
      const written = await write();
      drafts.delete(this.key);
      go(entryPage(written), { replace: true });
      toast(outcome("Saved.", written));
    } catch (error) {
      this.isSaving = false;
      await this.compare().catch(() => {}); // then `error` says what is wrong
      this.object(error);
      this.onDisk.scrollIntoView({ block: "nearest" });
    }
  }

  discard({ id } = this.replaces ?? this.base) {
    if (drafts.has(this.key) && !confirm("Discard your changes?")) return;
    drafts.delete(this.key);
    go({ view: "", id: id ?? "" }, { replace: Boolean(place().id) });
  }
}
