// The editor's fields.

import { fill, h } from "./dom.js";
import { reporting } from "./parts.js";
import { prose, render } from "./prose.js";
import { destination, vaultChoices, vaultNamed, workspace } from "./workspace.js";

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
const PINNED = "pinned";
const LONGEST_BODY = 400_000; // megabytes in a textarea freeze the tab for a minute

const field = (label, control) => h(`label.field.${control.name}`, h("span", label), control);
const input = (name, more) => h("input", { name, autocomplete: "off", ...more });
const items = (text, separator) =>
  text
    .split(separator)
    .map((each) => each.trim())
    .filter(Boolean);

export class EntryForm {
  /** A new entry has no `vault` and no `path` yet. With `isWholeFile`, the body is all there is. */
  constructor({ vault, path, isWholeFile }) {
    Object.assign(this, { home: vault, path, isWholeFile });
    this.types = h("datalist", { id: "types" });
    this.preview = h("div.preview", { hidden: true });
    this.tabs = ["Write", "Preview"].map((label, n) => {
      const onclick = reporting(() => this.setPreview(n === 1));
      return h("button", { type: "button", "aria-pressed": String(n === 0), onclick }, label);
    });
    const usual = new Option(workspace.project ? "This project's usual" : "The usual", "");
    const vaults = vaultChoices().map(([label, choice]) => new Option(label, choice));
    const onchange = () => this.fitVault();
    this.element = h(
      "fieldset",
      field("Title", input("title", { autofocus: !vault, dir: "auto" })),
      h(
        "div.fields",
        field("Type", input("type", { list: "types" })),
        field("Tags", input("tags", { placeholder: "payments, api" })),
        !vault && field("Vault", h("select", { name: "vault", onchange }, usual, vaults)),
      ),
      field(
        "Evidence",
        h("textarea", {
          name: "evidence",
          rows: 1,
          spellcheck: "false",
          placeholder: "src/tax.py:10-20, one a line",
        }),
      ),
      h(
        "div.tabs",
        this.tabs,
        h(
          "label.pin",
          { title: "A pinned entry is in every briefing" },
          input("pinned", { type: "checkbox" }),
          "Pinned",
        ),
      ),
      h("textarea", { name: "body", "aria-label": "Body", dir: "auto", autofocus: Boolean(vault) }),
      this.preview,
      this.types,
    );
    this.fields = this.element.elements;
  }

  /** The entry's own vault, or the one that was chosen for it. */
  get choice() {
    return this.home ?? this.fields.vault.value;
  }

  /** A journal has its own types, and neither tags nor evidence. */
  get journalTypes() {
    return vaultNamed(this.choice)?.types;
  }

  get body() {
    return this.longBody ?? this.fields.body.value;
  }

  /** What the fields that are in view hold. */
  get values() {
    const { title, type, tags, pinned, evidence } = this.fields;
    if (this.isWholeFile) return { body: this.body };
    const plain = { title: title.value, type: type.value, body: this.body };
    if (this.journalTypes) return plain;
    return {
      ...plain,
      tags: [...items(tags.value, ","), ...(pinned.checked ? [PINNED] : [])],
      evidence: items(evidence.value, "\n"),
    };
  }

  show({ title, type, tags, evidence, body }, choice) {
    const { fields } = this;
    fields.title.value = title;
    fields.type.value = type;
    fields.tags.value = tags.filter((tag) => tag !== PINNED).join(", ");
    fields.pinned.checked = tags.includes(PINNED);
    fields.evidence.value = evidence.join("\n");
    if (choice && !this.home) fields.vault.value = choice;
    const disabled = Boolean(this.path) && body.length > LONGEST_BODY;
    const placeholder = disabled
      ? `This body is too long to edit here. Use: memctl edit ${this.path}`
      : "Markdown, [[wikilinks]] and Mermaid diagrams";
    this.longBody = disabled ? body : null;
    Object.assign(fields.body, { disabled, placeholder, value: disabled ? "" : body });
    fields.body.setSelectionRange(0, 0);
    this.fitVault();
  }

  /** Hide the fields that the vault's format cannot hold. */
  fitVault() {
    const fixed = this.journalTypes;
    const types = fixed ?? [...new Set([...TYPES, ...Object.keys(workspace.appearance.types)])];
    fill(
      this.types,
      types.map((type) => new Option(type)),
    );
    this.fields.type.placeholder = types[0];
    const absent = { title: fixed && this.home, type: false, tags: fixed, evidence: fixed };
    for (const [name, isAbsent] of Object.entries({ ...absent, pinned: fixed })) {
      this.fields[name].parentElement.hidden = Boolean(isAbsent || this.isWholeFile);
    }
    this.tabs[0].parentElement.hidden = Boolean(this.isWholeFile);
  }

  async setPreview(isPreview) {
    if (isPreview) {
      const { html } = await render(destination(this.choice), { path: this.path, body: this.body });
      fill(this.preview, prose(html));
    }
    this.preview.hidden = !isPreview;
    this.fields.body.hidden = isPreview;
    this.tabs.forEach((tab, n) => (tab.ariaPressed = String(Boolean(n) === isPreview)));
  }
}
