// An entry's body. The daemon renders and cleans it; this wires up its links, images and diagrams.

import { call } from "./api.js";
import { drawDiagram } from "./diagrams.js";
import { h, icon, trusted } from "./dom.js";
import { entryPage, leadTo } from "./place.js";

/** The HTML of a body, as it reads from `path` in the vault that `where` names. */
export const render = (where, { path, body, links }) =>
  call("POST", "render", { ...where, path, body, links });

/** The element for rendered HTML. An opening heading that only repeats `title` is left out. */
export function prose(html, title) {
  const template = document.createElement("template"); // in which nothing loads yet
  template.innerHTML = trusted.createHTML(html);
  const { content } = template;
  const first = content.firstElementChild;
  const isTitle = first?.matches("h1, h2, p") && first.textContent.trim() === title;
  const isLeftOut = isTitle && !first.querySelector("a, img");
  if (isLeftOut) first.remove();
  content.querySelectorAll("a").forEach(wire);
  content.querySelectorAll("img[src^='#']").forEach((image) => image.replaceWith(unloaded(image)));
  content.querySelectorAll("pre > code.language-mermaid").forEach(drawDiagram);
  // A link to the heading that was left out leads to the top.
  return h("div.prose", { dir: "auto", id: isLeftOut && first.id }, content);
}

/** Make a link of the daemon's open an entry here, and anything else in a tab of its own. */
export function wire(anchor) {
  const href = anchor.getAttribute("href");
  if (!href) {
    anchor.className = "dangling";
    anchor.title = "No entry has this name";
  } else if (href.startsWith("?")) {
    const { searchParams: target, hash } = new URL(href, location.href);
    leadTo(anchor, entryPage({ vault: target.get("in"), id: target.get("id") }), hash);
  } else if (!href.startsWith("#")) {
    anchor.target = "_blank";
    anchor.rel = "noopener noreferrer";
  }
  return anchor;
}

function unloaded(image) {
  const address = image.getAttribute("src").slice(1);
  const host = /^https?:\/\//i.test(address) && URL.canParse(address) && new URL(address).host;
  const note = h("small", host ? `on ${host}` : "not in this vault");
  const label = h("span.unloaded", { title: address }, icon("image"), image.alt || "Image", note);
  return host && !image.closest("a") ? wire(h("a", { href: address }, label)) : label;
}
