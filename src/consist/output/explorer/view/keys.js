/** The entries of a legend. Each draws its own swatch, on the page and in a saved picture alike. */

import { css } from "./palette.js";
import { fill, marker, polyline, stroke } from "./pen.js";

/** @import {Rgb, Shape} from "./palette.js" */
/** @import {Stroke, Surface} from "./pen.js" */

/**
 * @typedef {object} Key
 * @property {string} [before]
 * @property {string} text
 * @property {number} width of the swatch, in ems
 * @property {unknown[]} look plain data that tell one swatch from another
 * @property {(surface: Surface) => void} draw
 */

/** @type {(before: string, colour: (value: number) => Rgb, text: string) => Key} */
export const scaleKey = (before, colour, text) => ({
  before,
  text,
  width: 3,
  look: [colour(0), colour(1)],
  draw({ pen, width, height }) {
    for (let x = 0; x < width; x++) {
      pen.fillStyle = css(colour(x / width));
      pen.fillRect(x, 0.15 * height, Math.min(1.5, width - x), 0.7 * height);
    }
  },
});

/** @type {(text: string, colour: Rgb, hatch?: Rgb) => Key} */
export const patchKey = (text, colour, hatch) => ({
  text,
  width: 1,
  look: [colour, hatch],
  draw(surface) {
    const { pen, width, height } = surface;
    pen.fillStyle = css(colour);
    pen.fillRect(0, 0, width, height);
    for (let x = -width; hatch && x < width; x += width / 3) {
      stroke(
        surface,
        polyline([
          [x, height],
          [x + width, 0],
        ]),
        { colour: css(hatch), width: 0.1 },
      );
    }
  },
});

/** @type {(text: string, line: Stroke | null, mark?: {shape: Shape, colour: string, hollow?: boolean}) => Key} */
export const lineKey = (text, line, mark) => ({
  text,
  width: line ? 1.7 : 0.9,
  look: [line, mark],
  draw(surface) {
    const [x, y] = [surface.width / 2, surface.height / 2];
    if (line)
      stroke(
        surface,
        polyline([
          [1, y],
          [2 * x - 1, y],
        ]),
        line,
      );
    if (mark) dot(surface, x, y, mark);
  },
});

/** @type {(surface: Surface, x: number, y: number, mark: {shape: Shape, colour: string, hollow?: boolean}) => void} */
export function dot(surface, x, y, { shape, colour, hollow }) {
  const path = marker(shape, x, y, (shape === "cross" ? 0.3 : 0.2) * surface.em);
  fill(surface, path, hollow ? "#fff" : colour);
  stroke(surface, path, { colour, width: shape === "cross" ? 0.13 : 0.08 });
}
