// Light and dark, and the colours and labels of `viewer-config.json`.

import { workspace } from "./workspace.js";

const TYPE_COLOURS = new Map([
  ["code-area", "#2b7bb9"],
  ["convention", "#1f8a70"],
  ["correction", "#cc4455"],
  ["decision", "#7c5cd6"],
  ["failure", "#cc4455"],
  ["insight", "#2b7bb9"],
  ["preference", "#1f8a70"],
  ["session", "#b0569b"],
  ["todo", "#c7781a"],
]);

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const valid = (colour) => (colour && CSS.supports("color", colour) ? colour : null);

export const isDark = () => root.dataset.scheme === "dark";

/** A theme is made for one scheme, and starts the page in it. In the other, only its accent holds. */
export function applyTheme() {
  const theme = workspace?.appearance.theme ?? {};
  const madeFor = schemeOf(theme);
  const scheme =
    localStorage.getItem("scheme") ?? madeFor ?? (prefersDark.matches ? "dark" : "light");
  for (const name of ["primary", "background", "surface", "text", "muted", "border"]) {
    let colour = valid(theme[name]);
    if (colour && scheme !== (madeFor ?? "light")) {
      const lightness = scheme === "dark" ? 0.76 : 0.5;
      colour = name === "primary" ? `oklch(from ${colour} ${lightness} c h)` : null;
    }
    root.style.setProperty(`--${name}`, colour ?? "");
  }
  if (root.dataset.scheme === scheme) return;
  root.dataset.scheme = scheme;
  dispatchEvent(new Event("schemechange"));
}

/** A message for each colour that has the right form, but that the browser does not know. */
export function colourFaults() {
  const { theme, types } = workspace.appearance;
  const colours = [
    ...Object.entries(theme).map(([name, colour]) => [`theme.${name}`, colour]),
    ...Object.entries(types).map(([name, { color }]) => [`types.${name}.color`, color]),
  ];
  return colours
    .filter(([, colour]) => colour && !valid(colour))
    .map(
      ([key, colour]) => `viewer-config.json: \`${key}\` is “${colour}”, which is no CSS colour.`,
    );
}

export function toggleScheme() {
  localStorage.setItem("scheme", isDark() ? "light" : "dark");
  applyTheme();
}

export function typeStyle(type) {
  const { types } = workspace.appearance;
  const { label, color } = Object.hasOwn(types, type) ? types[type] : {};
  const words = type.replaceAll("-", " ");
  return {
    label: label || words.charAt(0).toUpperCase() + words.slice(1),
    colour: valid(color) ?? TYPE_COLOURS.get(type) ?? "#6b7a90",
  };
}

function schemeOf({ background, text }) {
  if (valid(background)) return isLight(background) ? "light" : "dark";
  if (valid(text)) return isLight(text) ? "dark" : "light";
  return null;
}

function isLight(colour) {
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const [red, green, blue] = pixel.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.6 * green + 0.1 * blue > 128;
}

prefersDark.addEventListener("change", applyTheme);
