/** Drawing on a canvas. Lengths are in ems of the surface, so a figure scales from a phone to a slide. */

import { INK } from "./palette.js";

/** @import {Shape} from "./palette.js" */

/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, em: number}} Surface */
/** @typedef {{left: number, top: number, width: number, height: number}} Area */
/** @typedef {{colour?: string, width?: number, dashed?: boolean, halo?: boolean}} Stroke */
/** @typedef {{align?: CanvasTextAlign, colour?: string, size?: number, bold?: boolean, most?: number}} TextStyle */

const FONT = getComputedStyle(document.body).fontFamily;

/** The polygons among the markers: their corners, the direction of the first in degrees from the top, and its distance. */
const POLYGONS = {
  triangle: [3, 0, 1.45],
  down: [3, 180, 1.45],
  left: [3, 270, 1.45],
  right: [3, 90, 1.45],
  square: [4, 45, 1.27],
  diamond: [4, 0, 1.3],
  pentagon: [5, 0, 1.2],
};
const HALO = { colour: "#fffd", width: 0.14 }; // the light rim that sets a line off from any background
const DASHES = [0.3, 0.35];

/**
 * Return the surface of a canvas, after emptying it and sizing it for sharp drawing.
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
 * Return the width of some words, and leave the pen set to their type.
 * @param {Surface} surface
 * @param {string} words
 * @param {TextStyle} [style]
 */
export function textWidth({ pen, em }, words, { size = 0.8, bold = false } = {}) {
  pen.font = `${bold ? 600 : 400} ${size * em}px ${FONT}`;
  return pen.measureText(words).width;
}

/**
 * Write words, and return their width.
 * @param {Surface} surface
 * @param {string} words
 * @param {number} x
 * @param {number} y of the middle of the line
 * @param {TextStyle} [style]
 */
export function text(surface, words, x, y, style = {}) {
  const width = textWidth(surface, words, style);
  const { align = "center", colour = INK, most } = style;
  Object.assign(surface.pen, { fillStyle: colour, textAlign: align, textBaseline: "middle" });
  surface.pen.fillText(words, x, y, most);
  return width;
}

/**
 * Draw a path as a line.
 * @param {Surface} surface
 * @param {Path2D} path
 * @param {Stroke} [style]
 */
export function stroke({ pen, em }, path, { colour = INK, width = 0.12, dashed = false, halo = false } = {}) {
  if (halo) {
    Object.assign(pen, { strokeStyle: HALO.colour, lineWidth: (width + HALO.width) * em });
    pen.stroke(path);
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: width * em });
  pen.setLineDash(dashed ? DASHES.map((length) => length * em) : []);
  pen.stroke(path);
  pen.setLineDash([]);
}

/**
 * Return the path that joins the points in turn.
 * @param {number[][]} points
 */
export function polyline(points) {
  const path = new Path2D();
  points.forEach(([x, y], i) => (i ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

/**
 * Return a path with the straight line from (x0, y0) to (x1, y1) added to it.
 * @type {(x0: number, y0: number, x1: number, y1: number, path?: Path2D) => Path2D}
 */
export function line(x0, y0, x1, y1, path = new Path2D()) {
  path.moveTo(x0, y0);
  path.lineTo(x1, y1);
  return path;
}

/**
 * Return a path with the border of an area added to it.
 * @param {Area} area
 */
export function rectangle({ left, top, width, height }, path = new Path2D()) {
  path.rect(left, top, width, height);
  return path;
}

/**
 * Return the outline of a marker, whose area is about that of a circle with this radius.
 * @type {(shape: Shape, x: number, y: number, radius: number) => Path2D}
 */
export function marker(shape, x, y, radius) {
  const path = new Path2D();
  if (shape === "cross") {
    line(x - radius, y - radius, x + radius, y + radius, path);
    return line(x - radius, y + radius, x + radius, y - radius, path);
  }
  if (shape === "circle") path.arc(x, y, radius, 0, 2 * Math.PI);
  else {
    const [corners, degrees, distance] = POLYGONS[shape];
    for (let i = 0; i < corners; i++) {
      const angle = 2 * Math.PI * (degrees / 360 + i / corners);
      path.lineTo(x + distance * radius * Math.sin(angle), y - distance * radius * Math.cos(angle));
    }
  }
  path.closePath();
  return path;
}

/**
 * Fill a path with a colour.
 * @type {(surface: Surface, path: Path2D, colour: string | CanvasPattern) => void}
 */
export function fill({ pen }, path, colour) {
  pen.fillStyle = colour;
  pen.fill(path);
}

/**
 * Call `draw`, and let it change nothing outside an area.
 * @type {(surface: Surface, area: Area, draw: () => void) => void}
 */
export function within({ pen }, area, draw) {
  pen.save();
  pen.clip(rectangle(area));
  draw();
  pen.restore();
}
