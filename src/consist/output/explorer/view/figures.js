/** Figures on the page. Each has two canvases, so that moving x does not paint the picture again. */

import { element, find, make, write } from "./dom.js";
import { surfaceOf } from "./pen.js";

/** @import {Key} from "./keys.js" */
/** @import {Surface} from "./pen.js" */

/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} value its one number or verdict
 * @property {string} [tone] of a verdict
 * @property {string} [remark]
 * @property {Key[]} keys
 * @property {(surface: Surface) => void} paint
 * @property {(surface: Surface) => void} [mark] what lies over the paint
 * @property {unknown} source while this stays the same, so does the paint
 * @property {string} [markSource] likewise for the mark
 */

/** @type {Map<string, unknown[]>} */
const shown = new Map();

/**
 * Whether an element was last drawn from something else. Drawing costs far more than the model's work on a small m.
 * @param {string} id
 * @param {unknown[]} sources
 */
function outdated(id, ...sources) {
  const before = shown.get(id);
  shown.set(id, sources);
  return sources.some((source, i) => source !== before?.[i]);
}

/** @param {HTMLElement} box */
export function sizeOf(box) {
  return { width: box.clientWidth, height: box.clientHeight, em: parseFloat(getComputedStyle(box).fontSize) };
}

/** @param {Record<string, Figure>} figures by name */
export function showFigures(figures) {
  // The words come first, as they decide how much room is left.
  for (const [name, { title, value, tone, remark, keys }] of Object.entries(figures)) {
    write(`${name}-title`, title);
    write(`${name}-value`, value);
    element(`${name}-value`).className = `value ${tone ?? ""}`;
    showKeys(`${name}-keys`, keys, remark);
  }
  const sizes = Object.keys(figures).map((name) => sizeOf(element(`${name}-plot`)));
  Object.entries(figures).forEach(([name, { paint, mark, source, markSource }], i) => {
    if (!sizes[i].width || !sizes[i].height) return;
    const size = JSON.stringify([sizes[i], devicePixelRatio]);
    /** @param {string} id */
    const surface = (id) => surfaceOf(find(id, HTMLCanvasElement), sizes[i]);
    if (outdated(`${name}-paint`, source, size)) paint(surface(`${name}-paint`));
    if (mark && outdated(`${name}-mark`, source, markSource, size)) mark(surface(`${name}-mark`));
  });
}

/**
 * @param {string} id
 * @param {Key[]} keys
 */
export function showKeys(id, keys, remark = "") {
  const em = parseFloat(getComputedStyle(document.body).fontSize);
  if (!outdated(id, JSON.stringify(keys), remark, em, devicePixelRatio)) return;
  const entries = keys.map(({ before, text, width, draw }) => {
    const swatch = make("canvas", {});
    swatch.style.width = `${width}rem`;
    draw(surfaceOf(swatch, { width: width * em, height: em, em }));
    return make("span", { className: "key" }, before ?? "", swatch, text);
  });
  element(id).replaceChildren(...entries, ...(remark ? [make("span", { className: "remark" }, remark)] : []));
}
