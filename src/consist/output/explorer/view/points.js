/** The training points in a picture. With the bootstrap, each shows how often it was drawn. */

import { STRIP } from "./frame.js";
import { drawnKey } from "./keys.js";
import { INK, LABELS } from "./palette.js";
import { fill, marker, stroke, text } from "./pen.js";
import { say } from "./words.js";

/** @import {Picture} from "../model/picture.js" */
/** @import {Frame} from "./frame.js" */
/** @import {Shape} from "./palette.js" */
/** @import {Surface} from "./pen.js" */

// All are set by eye.
export const COUNTABLE_POINTS = 2000; // more are drawn as plain dots, which nobody would count
const ROOM_FOR_NUMBER = 2.4; // ems between points, from which one that was drawn several times says how often
const LARGEST_RADIUS = 0.016; // as a fraction of the picture's shorter side
const ENLARGED_RADIUS = 0.26; // ems; points grow no further with the picture, so enlarging it parts them
const RADIUS = 0.2; // as a fraction of the mean distance between neighbouring points
const RIMMED = 2.5; // pixels of radius, above which a white rim sets a point off from a line or another point
const RING = 1.9; // the radius of the ring around a point that was drawn several times, in radii of the point
const RUN = 50; // dots of one label in a row; changing colour is slow, and neither label should end up on top
const GOLDEN_RATIO = 0.618034; // its multiples spread the points of a line evenly over their strip

/**
 * Return the place of each training point on the surface, with their radius and their mean spacing. On a line, each
 * label has a strip of its own.
 * @type {(surface: Surface, frame: Frame, picture: Picture) => {x: Float64Array, y: Float64Array, radius: number, spacing: number}}
 */
function placesOfPoints({ em }, frame, { points, labels }) {
  const x = points[0].map(frame.x);
  const y = x.map((_, i) => {
    if (!frame.onLine) return frame.y(points[1][i]);
    const depth = STRIP.near + (STRIP.far - STRIP.near) * ((i * GOLDEN_RATIO) % 1);
    return frame.y(labels[i] ? 1 + depth : -depth);
  });
  const height = frame.onLine ? 2 * (frame.y(STRIP.near) - frame.y(STRIP.far)) : frame.height;
  const spacing = Math.sqrt((frame.width * height) / labels.length);
  const largest = Math.min(LARGEST_RADIUS * Math.min(frame.width, frame.height), ENLARGED_RADIUS * em);
  return { x, y, radius: Math.min(largest, RADIUS * spacing), spacing };
}

/**
 * Draw the training points as plain dots.
 * @type {(surface: Surface, frame: Frame, picture: Picture) => void}
 */
export function dots(surface, frame, picture) {
  const { pen } = surface;
  const [{ x, y, radius }, { labels }] = [placesOfPoints(surface, frame, picture), picture];
  const side = Math.max(1.6 * radius, 1 / devicePixelRatio);
  for (let start = 0; start < labels.length; start += RUN) {
    LABELS.forEach(({ colour }, label) => {
      pen.fillStyle = colour;
      for (let i = start; i < Math.min(start + RUN, labels.length); i++) {
        if (labels[i] === label) pen.fillRect(x[i] - side / 2, y[i] - side / 2, side, side);
      }
    });
  }
}

/**
 * Draw the training points with the shapes of their labels. What marks a point lies below all of the points.
 * @param {Surface} surface
 * @param {Frame} frame
 * @param {Picture} picture
 * @param {Uint8Array | null} draws how often each point counts, if not once
 */
export function markers(surface, frame, picture, draws) {
  const [{ x, y, radius, spacing }, { labels }] = [placesOfPoints(surface, frame, picture), picture];
  draws?.forEach((times, i) => {
    if (times < 2) return;
    const { colour } = LABELS[labels[i]];
    ring(surface, x[i], y[i], radius, colour);
    if (spacing < ROOM_FOR_NUMBER * surface.em) return;
    const right = x[i] < frame.left + frame.width - 2 * surface.em;
    const style = /** @type {const} */ ({ align: right ? "left" : "right", size: 0.7, colour });
    text(surface, `×${times}`, x[i] + (right ? 1.1 : -1.1) * RING * radius, y[i], style);
  });
  labels.forEach((label, i) => point(surface, x[i], y[i], radius, LABELS[label], draws?.[i] === 0));
}

/**
 * Draw one training point, which is hollow if it was left out.
 * @type {(surface: Surface, x: number, y: number, radius: number, look: {shape: Shape, colour: string}, leftOut: boolean) => void}
 */
function point(surface, x, y, radius, { shape, colour }, leftOut) {
  const path = marker(shape, x, y, radius);
  if (radius > RIMMED) stroke(surface, path, { colour: "#fff", width: (0.4 * radius) / surface.em });
  fill(surface, path, leftOut ? "#fff" : colour);
  if (leftOut) stroke(surface, path, { colour, width: (0.25 * radius) / surface.em });
}

/**
 * Draw the ring around a point that was drawn several times.
 * @type {(surface: Surface, x: number, y: number, radius: number, colour: string) => void}
 */
function ring(surface, x, y, radius, colour) {
  stroke(surface, marker("circle", x, y, RING * radius), { colour, width: (0.3 * radius) / surface.em });
}

/**
 * Return the keys of the points that the bootstrap left out, and of those that it drew several times.
 * @param {number} trees in a forest, the marks are those of the first
 */
export function bootstrapKeys(trees) {
  return [true, false].map((leftOut) => {
    const words = say(leftOut ? "explorer.point_left_out" : "explorer.point_repeated");
    return drawnKey(trees > 1 && leftOut ? say("explorer.in_first_tree", { words }) : words, (surface) => {
      const [centre, radius] = [surface.em / 2, 0.22 * surface.em];
      if (!leftOut) ring(surface, centre, centre, radius, INK);
      point(surface, centre, centre, radius, { shape: "circle", colour: INK }, leftOut);
    });
  });
}

/**
 * Return how many of the picture's points lie outside its window. They count, though they cannot be seen.
 * @param {Picture} picture
 */
export function pointsOutside({ points, labels, setting }) {
  const { window } = setting.problem.law;
  return labels.filter((_, i) => window.some(([low, high], axis) => points[axis][i] < low || points[axis][i] > high))
    .length;
}
