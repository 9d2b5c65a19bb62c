/** Figures and legends on the page. Each layer of a figure has its own canvas, so moving x repaints only one. */

import { element, make, write } from "./dom.js";
import { MARKS } from "./palette.js";
import { surfaceOf } from "./pen.js";

/** @import {Key} from "./keys.js" */
/** @import {Surface} from "./pen.js" */

/** @typedef {{sources: unknown[], draw: (surface: Surface) => void}} Layer It changes only when its sources do. */
/**
 * @typedef {object} Figure
 * @property {string} title
 * @property {string} value its one number
 * @property {Layer[]} layers from the lowest up
 * @property {Key[]} keys
 * @property {string} remark
 */

const SWATCH_SCALE = 1.2; // the height of a swatch, in ems of the legend's type

/** @type {Map<Element, unknown[]>} What each canvas and each legend was last drawn from. */
const drawnFrom = new Map();

/**
 * Return true if an element was last drawn from other sources, and note these as its sources.
 * @param {Element} drawn
 * @param {unknown[]} sources
 */
function outdated(drawn, ...sources) {
  const before = drawnFrom.get(drawn);
  drawnFrom.set(drawn, sources);
  return sources.some((source, i) => source !== before?.[i]);
}

/**
 * Return the width, the height and the size of type of an element, in CSS pixels.
 * @param {HTMLElement} box
 */
export function sizeOf(box) {
  return { width: box.clientWidth, height: box.clientHeight, em: parseFloat(getComputedStyle(box).fontSize) };
}

/**
 * Put the figures into the page, and draw each layer that has changed.
 * @param {Record<string, Figure>} figures by name
 */
export function showFigures(figures) {
  // The words come first, as they decide how much room is left.
  for (const [name, { title, value, remark, keys }] of Object.entries(figures)) {
    write(`${name}-title`, title);
    write(`${name}-value`, value);
    showKeys(`${name}-keys`, keys, remark);
  }
  const sizes = Object.keys(figures).map((name) => sizeOf(element(`${name}-plot`)));
  Object.entries(figures).forEach(([name, { layers }], i) => {
    if (!sizes[i].width || !sizes[i].height) return;
    const size = JSON.stringify([sizes[i], devicePixelRatio]);
    const canvases = element(`${name}-plot`).querySelectorAll("canvas");
    layers.forEach(({ sources, draw }, level) => {
      if (outdated(canvases[level], size, ...sources)) draw(surfaceOf(canvases[level], sizes[i]));
    });
  });
}

/**
 * Fill an element with a legend, whose swatches are as large as its type.
 * @param {string} id
 * @param {Key[]} keys
 */
export function showKeys(id, keys, remark = "") {
  const em = parseFloat(getComputedStyle(element(id)).fontSize) * SWATCH_SCALE;
  if (!outdated(element(id), JSON.stringify(keys), remark, em, devicePixelRatio)) return;
  const entries = keys.map(({ before, swatch, text, marks = [] }) => {
    const entry = make("span", { className: "key" }, before ?? "");
    if (swatch) {
      const canvas = entry.appendChild(make("canvas", {}));
      Object.assign(canvas.style, { width: `${swatch.width * em}px`, height: `${em}px` });
      swatch.draw(surfaceOf(canvas, { width: swatch.width * em, height: em, em }));
    }
    entry.append(make("span", {}, text));
    for (const { text, met } of marks) {
      Object.assign(entry.appendChild(make("b", {}, text)).style, met ? MARKS.met : MARKS.unmet);
    }
    return entry;
  });
  element(id).replaceChildren(...entries, ...(remark ? [make("span", { className: "remark" }, remark)] : []));
}
