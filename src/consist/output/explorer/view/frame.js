/** Where a picture of the space lies on its surface, and the parts that the three pictures share. */

import { INK, MUTED } from "./palette.js";
import { line, rectangle, stroke, text } from "./pen.js";

/** @import {Box} from "../model/law.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Rgb} from "./palette.js" */
/** @import {Area, Surface} from "./pen.js" */

/** @typedef {ReturnType<typeof frameOf>} Frame */

// On a line, the points of each label lie in a strip this far above 1 or below 0, and the picture ends at its edge.
export const STRIP = { near: 0.04, far: 0.21, edge: 0.25 };
const COLOUR_STEPS = 256; // an even number, so that ½ is one of the steps

// Every raster is made in these, since megabytes of garbage at each move of a slider make it stutter.
const SCRATCH = document.createElement("canvas");
let image = new ImageData(1, 1);

/**
 * Return the area of a picture on its surface, with the maps from the coordinates of X to that area. When d = 1 the
 * upright axis is a probability, with room above and below for the training points.
 * @param {{width: number, height: number, em: number}} surface
 * @param {Box} window
 */
export function frameOf({ width, height, em }, window) {
  const onLine = window.length === 1;
  const margin = (window.every(([low, high]) => low === 0 && high === 1) || onLine ? 1.2 : 2) * em;
  const room = [Math.max(width - margin - 0.2 * em, 1), Math.max(height - 1.3 * em, 1)];
  const [wide, high] = onLine ? room : [Math.min(...room), Math.min(...room)];
  const [left, top] = [margin + (room[0] - wide) / 2, 0.15 * em + (room[1] - high) / 2];
  const [across, up = [-STRIP.edge, 1 + STRIP.edge]] = window;
  /**
   * Return how far along a range a value lies. Far outside is as good as infinitely far, so the result is bounded.
   * @type {(value: number, range: number[]) => number}
   */
  const fraction = (value, range) => Math.min(Math.max((value - range[0]) / (range[1] - range[0]), -1), 2);
  /**
   * Return the place of a first coordinate on the surface.
   * @param {number} value
   */
  const x = (value) => left + wide * fraction(value, across);
  /**
   * Return the place on the surface of a second coordinate, or on a line of a probability.
   * @param {number} value
   */
  const y = (value) => top + high * (1 - fraction(value, up));
  /**
   * Return the area that a box covers. An interval of the line is an upright band.
   * @type {(box: Box) => Area}
   */
  const area = ([[x0, x1], [y0, y1] = [-1, 2]]) => ({
    left: x(x0),
    top: y(y1),
    width: x(x1) - x(x0),
    height: y(y0) - y(y1),
  });
  return { left, top, width: wide, height: high, onLine, window, x, y, area };
}

/**
 * Draw the border of a picture, with the names and the ends of its axes.
 * @type {(surface: Surface, frame: Frame) => void}
 */
export function axes(surface, frame) {
  const { left, top, width, height, onLine, window } = frame;
  const [below, beside] = [top + height + 0.65 * surface.em, left - 0.25 * surface.em];
  /**
   * Return the label of one end of an axis.
   * @param {number} value
   */
  const tick = (value) => String(value).replace("-", "−");
  stroke(surface, rectangle(frame), { colour: MUTED, width: 0.07 });
  text(surface, tick(window[0][0]), left, below, { colour: MUTED, align: "left" });
  text(surface, tick(window[0][1]), left + width, below, { colour: MUTED, align: "right" });
  text(surface, onLine ? "x" : "x₁", left + width / 2, below);
  /** @type {[string, number][]} */
  const upright = onLine
    ? [
        ["0", frame.y(0)],
        ["½", frame.y(0.5)],
        ["1", frame.y(1)],
      ]
    : [
        [tick(window[1][0]), top + height - 0.4 * surface.em],
        ["x₂", top + height / 2],
        [tick(window[1][1]), top + 0.4 * surface.em],
      ];
  for (const [label, y] of upright) {
    text(surface, label, beside, y, { colour: label === "x₂" ? INK : MUTED, align: "right", most: 1.7 * surface.em });
  }
}

/**
 * Return a quick form of a colour scale, which gives the four bytes of the pixel for a value in [0, 1].
 * @param {(value: number) => Rgb} colour
 */
export function colourTable(colour) {
  const bytes = Uint8Array.from(
    Array.from({ length: COLOUR_STEPS + 1 }, (_, step) => [...colour(step / COLOUR_STEPS), 255]).flat(),
  );
  const pixels = new Uint32Array(bytes.buffer);
  return (/** @type {number} */ value) => pixels[(value * COLOUR_STEPS) | 0];
}

/**
 * Fill the frame with a square of coloured pixels, or on a line with one row of them.
 * @param {Surface} surface
 * @param {Frame} frame
 * @param {number} side
 * @param {(pixel: number, column: number, row: number) => number} colour from a `colourTable`, or 0 for none
 */
export function raster({ pen }, frame, side, colour) {
  // A small figure has room for only every second pixel.
  const stride = 2 * frame.width * pen.getTransform().a <= 1.1 * side ? 2 : 1;
  const [columns, rows] = [side / stride, frame.onLine ? 1 : side / stride];
  if (image.width !== columns || image.height !== rows) {
    image = new ImageData(columns, rows);
    Object.assign(SCRATCH, { width: columns, height: rows });
  }
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < rows * stride; row += stride) {
    let at = (rows - 1 - row / stride) * columns;
    for (let column = 0; column < side; column += stride) pixels[at++] = colour(row * side + column, column, row);
  }
  SCRATCH.getContext("2d")?.putImageData(image, 0, 0);
  pen.drawImage(SCRATCH, frame.left, frame.top, frame.width, frame.height);
}

/**
 * Draw the Bayes boundary, where η passes ½.
 * @type {(surface: Surface, frame: Frame, picture: Picture) => void}
 */
export function bayesBoundary(surface, { left, top, width, height, onLine }, { boundary }) {
  const path = new Path2D();
  const x = boundary.map((fraction) => left + width * fraction);
  const y = boundary.map((fraction) => top + height * (1 - fraction));
  for (let i = 0; i < boundary.length; i += onLine ? 1 : 4) {
    if (onLine) line(x[i], top, x[i], top + height, path);
    else line(x[i], y[i + 1], x[i + 2], y[i + 3], path);
  }
  stroke(surface, path, { width: onLine ? 0.08 : 0.12, dashed: onLine });
}

/**
 * Return the graph of a function on the line, broken where it is NaN.
 * @param {Frame} frame
 * @param {ArrayLike<number>} values at each pixel
 */
export function graph({ left, width, y }, values) {
  const path = new Path2D();
  for (let i = 0; i < values.length; i++) {
    const x = left + (width * (i + 0.5)) / values.length;
    if (i && !Number.isNaN(values[i - 1])) path.lineTo(x, y(values[i]));
    else path.moveTo(x, y(values[i]));
  }
  return path;
}
