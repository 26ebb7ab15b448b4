// Building the page. Text always goes in as text.

const ICONS = {
  alert:
    "M12 9v4m0 4h.01M10.3 4 2.6 17.5A2 2 0 0 0 4.3 20.5h15.4a2 2 0 0 0 1.7-3L13.7 4a2 2 0 0 0-3.4 0z",
  back: "m15 18-6-6 6-6",
  chart: "M5 20v-7m7 7V4m7 16V9",
  chat: "M4 5h16v11H9l-5 4z",
  check: "m5 12 5 5 9-10",
  close: "m6 6 12 12M18 6 6 18",
  contrast: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 0v18m0-12 5-4m-5 9 8-6m-8 11 9-7",
  edit: "M4 20h4L19 9l-4-4L4 16zM13 7l4 4",
  image: "M4 5h16v14H4zm0 11 5-5 4 4 2-2 5 4",
  keyboard: "M3 6h18v12H3zm4 4h.01M12 10h.01M17 10h.01M8 14h8",
  list: "M4 6h16M4 12h16M4 18h10",
  menu: "M4 6h16M7 12h10m-7 6h4",
  move: "M4 12h15m-6-6 6 6-6 6",
  plus: "M12 5v14M5 12h14",
  replace: "M4 8h15m-4-4 4 4-4 4m5 4H5m4-4-4 4 4 4",
  review: "m4 7 2 2 3-4m-5 12 2 2 3-4m4-8h7m-7 10h7",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm9 16-4-4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

// Only two strings ever become markup or script: HTML that the server has cleaned, and the
// address of the diagram worker. The content security policy refuses any other.
const unchanged = { createHTML: (html) => html, createScriptURL: (url) => url };
export const trusted = window.trustedTypes?.createPolicy("memd", unchanged) ?? unchanged;

export const $ = (id) => document.getElementById(id);

const nodes = (children) => children.flat(Infinity).filter(Boolean);

/** An element, as in `h("a.button", {href}, "Text")`. Falsy attributes and children are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (attributes?.constructor !== Object) return fill(element, attributes, children);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value ?? "");
    else if (value) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. The focus stays with the child that has the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...nodes(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** A function that tells whether its arguments differ from those of its last call. */
export function changeDetector() {
  let last;
  return (...values) => last !== (last = JSON.stringify(values));
}

/** Like `map(build)`, but an item that is as it was in the last call keeps its element. */
export function memoized(build) {
  let built = new Map();
  return (items) => {
    const keyed = items.map((item) => [JSON.stringify(item), item]);
    built = new Map(keyed.map(([key, item]) => [key, built.get(key) ?? build(item)]));
    return [...built.values()];
  };
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  path.setAttribute("d", ICONS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  return svg;
}
