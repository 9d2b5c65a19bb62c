/** Drawing on a canvas. Lengths are in ems of the surface, so a figure scales from a phone to a slide. */

import { INK } from "./palette.js";

/** @import {Shape} from "./palette.js" */

/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, em: number}} Surface */
/** @typedef {{left: number, top: number, width: number, height: number}} Area */
/** @typedef {{colour?: string, width?: number, dashed?: boolean, halo?: boolean}} Stroke */

const FONT = getComputedStyle(document.body).fontFamily;

/** @type {Record<Exclude<Shape, "circle">, number[][]>} */
const CORNERS = {
  triangle: [
    [0, -1.35],
    [1.25, 0.85],
    [-1.25, 0.85],
  ],
  down: [
    [0, 1.35],
    [1.25, -0.85],
    [-1.25, -0.85],
  ],
  square: [
    [-0.9, -0.9],
    [0.9, -0.9],
    [0.9, 0.9],
    [-0.9, 0.9],
  ],
  diamond: [
    [0, -1.3],
    [1.3, 0],
    [0, 1.3],
    [-1.3, 0],
  ],
  cross: [
    [-1, -1],
    [1, 1],
    [0, 0],
    [1, -1],
    [-1, 1],
    [0, 0],
  ],
};

/**
 * Size a canvas for sharp drawing, and empty it.
 * @param {HTMLCanvasElement} canvas
 * @param {{width: number, height: number, em: number}} size in CSS pixels
 * @returns {Surface}
 */
export function surfaceOf(canvas, { width, height, em }, scale = devicePixelRatio) {
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const pen = canvas.getContext("2d");
  if (!pen) throw new TypeError("no canvas");
  pen.scale(scale, scale);
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height, em };
}

/**
 * @param {Surface} surface
 * @param {string} words
 * @param {number} x
 * @param {number} y of the middle of the line
 * @param {{align?: CanvasTextAlign, colour?: string, size?: number, bold?: boolean, most?: number}} [style]
 * @returns {number} its width
 */
export function text(
  { pen, em },
  words,
  x,
  y,
  { align = "center", colour = INK, size = 0.8, bold = false, most } = {},
) {
  Object.assign(pen, { font: `${bold ? 600 : 400} ${size * em}px ${FONT}`, fillStyle: colour, textAlign: align });
  pen.textBaseline = "middle";
  pen.fillText(words, x, y, most);
  return pen.measureText(words).width;
}

/**
 * @param {Surface} surface
 * @param {Path2D} path
 * @param {Stroke} [style]
 */
export function stroke({ pen, em }, path, { colour = INK, width = 0.12, dashed = false, halo = false } = {}) {
  if (halo) {
    Object.assign(pen, { strokeStyle: "#fffd", lineWidth: (width + 0.16) * em });
    pen.stroke(path);
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: width * em });
  pen.setLineDash(dashed ? [0.3 * em, 0.35 * em] : []);
  pen.stroke(path);
  pen.setLineDash([]);
}

/**
 * @param {number[][]} points
 * @param {Path2D} [path] to add to
 */
export function polyline(points, path = new Path2D()) {
  points.forEach(([x, y], i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

/** @param {Area} area */
export function rectangle({ left, top, width, height }, path = new Path2D()) {
  path.rect(left, top, width, height);
  return path;
}

/** @type {(shape: Shape, x: number, y: number, radius: number) => Path2D} */
export function marker(shape, x, y, radius) {
  const path = new Path2D();
  if (shape === "circle") path.arc(x, y, radius, 0, 2 * Math.PI);
  else
    polyline(
      CORNERS[shape].map(([right, down]) => [x + radius * right, y + radius * down]),
      path,
    );
  path.closePath();
  return path;
}

/** @type {(surface: Surface, path: Path2D, colour: string | CanvasPattern) => void} */
export function fill({ pen }, path, colour) {
  pen.fillStyle = colour;
  pen.fill(path);
}

/** @type {(surface: Surface, area: Area, draw: () => void) => void} */
export function within({ pen }, area, draw) {
  pen.save();
  pen.clip(rectangle(area));
  draw();
  pen.restore();
}
