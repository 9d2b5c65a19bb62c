/** The entries of a legend. Each draws its own swatch, on the page and in a saved picture alike. */

import { css } from "./palette.js";
import { fill, line, marker, stroke } from "./pen.js";

/** @import {Rgb, Shape} from "./palette.js" */
/** @import {Stroke, Surface} from "./pen.js" */

/** @typedef {{text: string, met: boolean}} Mark A condition on a schedule, with its ✓ or ✗. */
/** @typedef {{shape: Shape, colour: string, hollow?: boolean}} Dot */
/**
 * @typedef {object} Swatch
 * @property {number} width in ems; its height is one em
 * @property {unknown} look plain data that tell one swatch from another
 * @property {(surface: Surface) => void} draw
 */
/** @typedef {{before?: string, swatch?: Swatch, text: string, marks?: Mark[]}} Key Its parts, from left to right. */

const WIDTHS = { scale: 3, line: 1.7, square: 1 }; // of the swatches, in ems

/**
 * Return a key whose swatch is a square with any drawing in it.
 * @type {(text: string, draw: Swatch["draw"]) => Key}
 */
export const drawnKey = (text, draw) => ({ text, swatch: { width: WIDTHS.square, look: text, draw } });

/**
 * Return the key of a colour scale from 0 to 1, with a text at each end.
 * @type {(before: string, colour: (value: number) => Rgb, text: string) => Key}
 */
export const scaleKey = (before, colour, text) => ({
  before,
  text,
  swatch: {
    width: WIDTHS.scale,
    look: [colour(0), colour(1)],
    /** Fill the swatch with the scale, one column at a time. */
    draw({ pen, width, height }) {
      for (let x = 0; x < width; x++) {
        pen.fillStyle = css(colour(x / width));
        pen.fillRect(x, 0.15 * height, Math.min(1.5, width - x), 0.7 * height);
      }
    },
  },
});

/**
 * Return the key of a hatched area.
 * @type {(text: string, colour: Rgb) => Key}
 */
export const hatchKey = (text, colour) =>
  drawnKey(text, (surface) => {
    const { width, height } = surface;
    for (let x = -width; x < width; x += width / 3) {
      stroke(surface, line(x, height, x + width, 0), { colour: css(colour), width: 0.1 });
    }
  });

/**
 * Return the key of a line, of a marker, or of both.
 * @type {(text: string, style: Stroke | null, mark?: Dot) => Key}
 */
export const lineKey = (text, style, mark) => ({
  text,
  swatch: {
    width: style ? WIDTHS.line : WIDTHS.square,
    look: [style, mark],
    /** Draw the line across the swatch, and the marker in its middle. */
    draw(surface) {
      const [x, y] = [surface.width / 2, surface.height / 2];
      if (style) stroke(surface, line(1, y, 2 * x - 1, y), style);
      if (mark) dot(surface, x, y, mark);
    },
  },
});

/**
 * Draw one marker of a plot or a legend.
 * @type {(surface: Surface, x: number, y: number, mark: Dot) => void}
 */
export function dot(surface, x, y, { shape, colour, hollow }) {
  const path = marker(shape, x, y, (shape === "cross" ? 0.3 : 0.2) * surface.em);
  fill(surface, path, hollow ? "#fff" : colour);
  stroke(surface, path, { colour, width: shape === "cross" ? 0.13 : 0.08 });
}
