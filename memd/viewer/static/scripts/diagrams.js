// Mermaid diagrams. A worker draws each as an SVG, which the page shows as an image: there,
// nothing in it can run or load anything.

import { h, trusted } from "./dom.js";
import { isDark } from "./theme.js";

const PATIENCE_MS = 15_000;

const sources = new WeakMap();
let worker;
let queue = Promise.resolve();

/** Put a diagram in the place of its source, a `<code>` in a `<pre>`. */
export function drawDiagram(code) {
  const block = code.parentElement;
  const figure = h("figure.diagram");
  block.replaceWith(figure);
  figure.append(block);
  sources.set(figure, block);
  enqueue(figure);
}

function enqueue(figure) {
  queue = queue.then(async () => {
    const block = sources.get(figure);
    const { svg, width, height, failure } = await draw(block.textContent);
    if (failure) {
      figure.replaceChildren(block, h("figcaption", `This diagram cannot be drawn. ${failure}`));
    } else {
      const src = `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`;
      figure.replaceChildren(
        h("img", {
          src,
          width,
          height,
          "--width": `${width}px`,
          alt: `Diagram: ${block.textContent}`,
        }),
      );
    }
  });
}

function draw(source) {
  worker ??= new Worker(trusted.createScriptURL("/static/scripts/diagram-worker.js"));
  return new Promise((resolve) => {
    const giveUp = (failure) => {
      clearTimeout(timer);
      worker.terminate();
      worker = null;
      resolve({ failure });
    };
    const timer = setTimeout(giveUp, PATIENCE_MS, "It takes too long.");
    worker.onerror = () => giveUp("Mermaid did not start.");
    worker.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
    worker.postMessage({ source, theme: isDark() ? "dark" : "default" });
  });
}

addEventListener("schemechange", () =>
  document.querySelectorAll("figure.diagram").forEach(enqueue),
);
