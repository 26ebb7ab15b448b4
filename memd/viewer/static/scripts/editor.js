// Adding and editing an entry. What the user has typed is only ever dropped at their word.

import { call, get } from "./api.js";
import { fill, h } from "./dom.js";
import { callout, message, reporting, toast } from "./parts.js";
import { entryPage, go, place } from "./place.js";
import { prose, render } from "./prose.js";
import { vaultNamed, within, workspace } from "./workspace.js";

const TYPES = [
  "note",
  "decision",
  "todo",
  "convention",
  "correction",
  "preference",
  "failure",
  "code-area",
];
const LONGEST_BODY = 400_000; // megabytes in a textarea freeze the tab for a minute
const BLANK = { title: "", type: "", tags: [], body: "" };

// Unsaved changes, each with the version of the entry that it was made to. They outlive their page.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

export function open(element, here) {
  const read = () => get("entry", { ...within(here.in), id: here.id });
  const key = here.id ? `${here.in}:${here.id}` : "new";
  let editor;
  return async () => {
    if (editor) return editor.compare();
    editor = new Editor(key, drafts.get(key)?.base ?? (here.id ? await read() : BLANK), read);
    fill(element, editor.form);
    return drafts.has(key) && editor.compare();
  };
}

class Editor {
  constructor(key, base, read) {
    Object.assign(this, { key, base, read, isNew: base === BLANK });
    this.trouble = h("div", { role: "alert" });
    this.preview = h("div.preview", { hidden: true });
    this.types = h("datalist", { id: "types" });
    this.form = this.build();
    this.fields = this.form.elements;
    this.show({ ...base, ...drafts.get(key)?.changes });
    if (this.isNew) this.fields.vault.value = drafts.get(key)?.vault ?? "";
    this.fitVault();
  }

  build() {
    const field = (label, control) => h(`label.field.${control.name}`, h("span", label), control);
    const input = (name, more) => h("input", { name, autocomplete: "off", ...more });
    const tab = (label, isPreview) =>
      h(
        "button",
        {
          type: "button",
          "aria-pressed": String(!isPreview),
          onclick: reporting(() => this.setPreview(isPreview)),
        },
        label,
      );
    this.tabs = [tab("Write", false), tab("Preview", true)];
    const onsubmit = (event) => {
      event.preventDefault();
      this.save();
    };
    return h(
      "form",
      { onsubmit, oninput: () => this.keepDraft() },
      h(
        "div.toolbar",
        h("h1", this.isNew ? "New entry" : "Edit entry"),
        h(
          "div.actions",
          h("button", { type: "button", onclick: () => this.discard() }, "Cancel"),
          h("button.primary", { id: "save", title: "Save (Ctrl+Enter)" }, "Save"),
        ),
      ),
      this.trouble,
      field("Title", input("title", { autofocus: this.isNew, dir: "auto" })),
      h(
        "div.fields",
        field("Type", input("type", { list: "types" })),
        field("Tags", input("tags", { placeholder: "payments, api" })),
        this.isNew && field("Vault", this.vaultChoice()),
      ),
      this.types,
      h("div.tabs", this.tabs),
      h("textarea", {
        name: "body",
        "aria-label": "Body",
        dir: "auto",
        autofocus: !this.isNew,
      }),
      this.preview,
    );
  }

  vaultChoice() {
    const usual = new Option(workspace.project ? "This project's usual" : "Global", "");
    const others = workspace.vaults.filter((vault) => vault.origin !== "conversations");
    const global =
      workspace.project &&
      !others.some(({ name }) => name === "global") &&
      new Option("global", ":global");
    const onchange = () => this.fitVault();
    return h(
      "select",
      { name: "vault", onchange },
      usual,
      others.map(({ name }) => new Option(name)),
      global,
    );
  }

  get vault() {
    return vaultNamed(this.isNew ? this.fields.vault.value : this.base.vault);
  }

  /** A journal has its own types, no tags, and no title but its first line. */
  fitVault() {
    const fixed = this.vault?.types;
    const types = fixed ?? [...new Set([...TYPES, ...Object.keys(workspace.appearance.types)])];
    fill(
      this.types,
      types.map((type) => new Option(type)),
    );
    this.fields.type.placeholder = types[0];
    this.fields.tags.parentElement.hidden = Boolean(fixed);
    this.fields.title.parentElement.hidden = Boolean(fixed) && !this.isNew;
  }

  show({ title, type, tags, body }) {
    for (const [name, value] of Object.entries({ title, type, tags: tags.join(", ") })) {
      this.fields[name].value = value;
    }
    const disabled = body === this.base.body && body.length > LONGEST_BODY;
    const placeholder = disabled
      ? `This body is too long to edit here. Use: memctl edit ${this.base.path}`
      : "Markdown, [[wikilinks]] and Mermaid diagrams";
    Object.assign(this.fields.body, { disabled, placeholder, value: disabled ? "" : body });
    this.fields.body.setSelectionRange(0, 0);
  }

  get body() {
    return this.fields.body.disabled ? this.base.body : this.fields.body.value;
  }

  /** Only what the user has changed is sent, so the rest of the file keeps its bytes. */
  changes() {
    const { title, type, tags } = this.fields;
    const typed = { title: title.value, type: type.value, body: this.body };
    if (!this.vault?.types)
      typed.tags = tags.value
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean);
    return Object.fromEntries(
      Object.entries(typed).filter(([name, v]) => String(v) !== String(this.base[name])),
    );
  }

  keepDraft() {
    const changes = this.changes();
    if (!Object.keys(changes).length) drafts.delete(this.key);
    else drafts.set(this.key, { base: this.base, changes, vault: this.fields.vault?.value });
  }

  async setPreview(isPreview) {
    if (isPreview) {
      const { html } = await render({
        vault: this.vault?.name,
        path: this.base.path,
        body: this.body,
      });
      fill(this.preview, prose(html));
    }
    this.preview.hidden = !isPreview;
    this.fields.body.hidden = isPreview;
    this.tabs.forEach((tab, n) =>
      tab.setAttribute("aria-pressed", String(Boolean(n) === isPreview)),
    );
  }

  /** Look at the disk, and say so if the entry is no longer the one that the edit began with. */
  async compare() {
    if (this.isNew || this.isSaving) return;
    const theirs = await this.read().catch((error) => error);
    if (this.isSaving || theirs.version === this.base.version) return;
    if (theirs.code === "not_found") return this.offerAsNew();
    if (theirs instanceof Error) return;
    if (drafts.has(this.key)) return this.showConflict(theirs);
    this.base = theirs;
    this.show(theirs);
  }

  showConflict(theirs) {
    if (this.conflict === theirs.version) return;
    this.conflict = theirs.version;
    const text = `${theirs.title}\n${[theirs.type, ...theirs.tags.map((tag) => `#${tag}`)].join(" ")}\n\n${theirs.body}`;
    fill(
      this.trouble,
      callout(
        "warning",
        h("strong", "This entry has changed on disk. Your text is kept below."),
        h("details", h("summary", "What the file says now"), h("pre", text)),
        h(
          "div.actions",
          h(
            "button",
            { type: "button", onclick: () => this.save(theirs.version) },
            "Save mine over it",
          ),
          h("button", { type: "button", onclick: () => this.discard() }, "Discard mine"),
        ),
      ),
    );
  }

  offerAsNew() {
    if (this.conflict === "gone") return;
    this.conflict = "gone";
    const untitled = this.vault?.types && { title: "" };
    const onclick = () => this.submit("POST", { ...this.base, ...this.changes(), ...untitled });
    fill(
      this.trouble,
      callout(
        "warning",
        h("strong", "This entry is no longer on disk. Your text is kept below."),
        h("div.actions", h("button", { type: "button", onclick }, "Save it as a new entry")),
      ),
    );
  }

  save(version = this.base.version) {
    const changes = this.changes();
    if (this.isNew) return this.submit("POST", changes);
    if (!Object.keys(changes).length) return this.discard();
    return this.submit("PATCH", changes, { id: this.base.id, version });
  }

  async submit(method, { title, type, tags, body }, which) {
    if (this.isSaving) return;
    const where = this.vault ? within(this.vault.name) : this.usualPlace();
    this.isSaving = true;
    try {
      const written = await call(method, "entry", { ...where, ...which, title, type, tags, body });
      drafts.delete(this.key);
      go(entryPage(written), { replace: true });
      toast(outcome(written));
    } catch (error) {
      this.isSaving = false;
      this.conflict = null;
      fill(this.trouble, callout("warning", message(error.message)));
      await this.compare();
      this.trouble.scrollIntoView({ block: "nearest" });
    }
  }

  usualPlace() {
    if (!this.isNew) return within(this.base.vault);
    return {
      cwd: workspace.project?.root,
      global: !workspace.project || this.fields.vault.value === ":global",
    };
  }

  discard() {
    if (drafts.has(this.key) && !confirm("Discard your changes?")) return;
    drafts.delete(this.key);
    go({ view: "" }, { replace: Boolean(place().id) });
  }
}

function outcome({ duplicate, redacted_lines: redacted, similar, warnings = [] }) {
  if (duplicate) return "This entry was there already.";
  return [
    "Saved.",
    redacted?.length && `A credential was redacted: “${redacted.join("”, “")}”.`,
    similar?.length && `It resembles “${similar[0].title}”.`,
    ...warnings,
  ]
    .filter(Boolean)
    .join(" ");
}
