/** Where a picture of the space lies on its surface, and the layers that the three pictures share. */

import { INK, LABELS, MUTED } from "./palette.js";
import { marker, polyline, rectangle, stroke, text } from "./pen.js";

/** @import {Box} from "../model/law.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Rgb} from "./palette.js" */
/** @import {Area, Surface} from "./pen.js" */

/** @typedef {ReturnType<typeof frameOf>} Frame */

export const MARKED_POINTS = 2000; // more are drawn as dots
const RUN = 50;

// Every raster is made in these, since megabytes of garbage at each move of a slider make it stutter.
const SCRATCH = document.createElement("canvas");
let image = new ImageData(1, 1);

/**
 * When d = 1 the upright axis is a probability, with room above and below for the training points.
 * @param {{width: number, height: number, em: number}} surface
 * @param {Box} window
 */
export function frameOf({ width, height, em }, window) {
  const flat = window.length === 1;
  const margin = (window.every(([low, high]) => low === 0 && high === 1) || flat ? 1.2 : 2) * em;
  const room = [Math.max(width - margin - 0.2 * em, 1), Math.max(height - 1.3 * em, 1)];
  const [wide, high] = flat ? room : [Math.min(...room), Math.min(...room)];
  const [left, top] = [margin + (room[0] - wide) / 2, 0.15 * em + (room[1] - high) / 2];
  const [across, up = [-0.14, 1.14]] = window;
  /** @type {(value: number, range: number[]) => number} Far outside is as good as infinitely far. */
  const fraction = (value, range) => Math.min(Math.max((value - range[0]) / (range[1] - range[0]), -1), 2);
  /** @param {number} value */
  const x = (value) => left + wide * fraction(value, across);
  /** @param {number} value */
  const y = (value) => top + high * (1 - fraction(value, up));
  /** @type {(box: Box) => Area} */
  const area = ([[x0, x1], [y0, y1] = [-1, 2]]) => ({
    left: x(x0),
    top: y(y1),
    width: x(x1) - x(x0),
    height: y(y0) - y(y1),
  });
  return { left, top, width: wide, height: high, flat, window, x, y, area };
}

/** @type {(surface: Surface, frame: Frame) => void} */
export function axes(surface, frame) {
  const { left, top, width, height, flat, window } = frame;
  const [below, beside] = [top + height + 0.65 * surface.em, left - 0.25 * surface.em];
  /** @param {number} value */
  const tick = (value) => String(value).replace("-", "−");
  stroke(surface, rectangle(frame), { colour: MUTED, width: 0.07 });
  text(surface, tick(window[0][0]), left, below, { colour: MUTED, align: "left" });
  text(surface, tick(window[0][1]), left + width, below, { colour: MUTED, align: "right" });
  text(surface, flat ? "x" : "x₁", left + width / 2, below);
  /** @type {[string, number][]} */
  const upright = flat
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
 * A colour scale as the bytes of its pixels, in 257 steps so that ½ is one of them.
 * @param {(value: number) => Rgb} colour
 */
export function scale(colour) {
  const bytes = Uint8Array.from(Array.from({ length: 257 }, (_, step) => [...colour(step / 256), 255]).flat());
  const pixels = new Uint32Array(bytes.buffer);
  return (/** @type {number} */ value) => pixels[(value * 256) | 0];
}

/**
 * @param {Surface} surface
 * @param {Frame} frame
 * @param {number} side
 * @param {(pixel: number, column: number, row: number) => number} colour from a `scale`, or 0 for none
 */
export function raster({ pen }, frame, side, colour) {
  // A small figure has room for only every second pixel.
  const stride = 2 * frame.width * pen.getTransform().a <= 1.1 * side ? 2 : 1;
  const [columns, rows] = [side / stride, frame.flat ? 1 : side / stride];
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

/** @type {(surface: Surface, frame: Frame, picture: Picture) => void} */
export function bayesBoundary(surface, { left, top, width, height, flat }, { boundary }) {
  const path = new Path2D();
  /** @param {number} i */
  const end = (i) => [left + width * boundary[i], top + height * (1 - boundary[i + 1])];
  for (let i = 0; i < boundary.length; i += flat ? 1 : 4) {
    const x = left + width * boundary[i];
    polyline(
      flat
        ? [
            [x, top],
            [x, top + height],
          ]
        : [end(i), end(i + 2)],
      path,
    );
  }
  stroke(surface, path, { width: flat ? 0.08 : 0.12, dashed: flat });
}

/** @type {(surface: Surface, frame: Frame, picture: Picture) => void} */
export function trainingPoints(surface, frame, { points, labels }) {
  const radius = frame.width * Math.min(0.016, (frame.flat ? 0.15 : 0.2) / Math.sqrt(labels.length));
  const dot = Math.max(1.6 * radius, 1 / devicePixelRatio);
  // Changing colour is slow, so the labels take turns in short runs, and neither ends up on top.
  for (let start = 0; start < labels.length; start += RUN) {
    LABELS.forEach(({ colour, shape }, label) => {
      surface.pen.fillStyle = colour;
      for (let i = start; i < Math.min(start + RUN, labels.length); i++) {
        if (labels[i] !== label) continue;
        // On a line, the points are shaken apart within the strip of their label.
        const shake = 0.035 + 0.075 * ((i * 0.618034) % 1);
        const x = frame.x(points[0][i]);
        const y = frame.y(frame.flat ? (label ? 1 + shake : -shake) : points[1][i]);
        if (labels.length <= MARKED_POINTS) surface.pen.fill(marker(shape, x, y, radius));
        else surface.pen.fillRect(x - dot / 2, y - dot / 2, dot, dot);
      }
    });
  }
}

/**
 * The graph of a function on the line, broken where it is NaN.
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
