/** What a picture shows of the problem alone: η at each pixel, the Bayes boundary, and the Bayes risk R*. */

import { bayesRisk, etaAt, stratifiedPoints } from "./problem.js";
import { PURPOSE, stream } from "./random.js";

/** @import {Problem} from "./problem.js" */

/** @typedef {ReturnType<typeof background>} Background */

const TEST_POINTS = 2 ** 14; // at which the excess risk of the pictured sample is measured
// η is read a hair off each pixel's centre, since a formula such as (x1 - x2)/abs(x1 - x2) has no value on a diagonal.
const CENTRES = [0.5 + 1e-7, 0.5 + 2e-7];

/**
 * Return the pixels of a picture with η at each, the Bayes boundary, R*, and test points with their η. Pixels run along
 * x1 first, and upwards. The boundary is in fractions of the window: its points when d = 1, and the two ends of each
 * short segment when d = 2.
 * @param {Problem} problem
 * @param {number} side pixels along each axis
 */
export function background(problem, side) {
  const bayes = bayesRisk(problem);
  const pixels = problem.law.window.map(([low, high], axis) => {
    const row = new Float64Array(side ** problem.d);
    for (let i = 0; i < row.length; i++) {
      row[i] = low + ((high - low) * ((axis ? Math.floor(i / side) : i % side) + CENTRES[axis])) / side;
    }
    return row;
  });
  const eta = etaAt(problem, pixels);
  const test = stratifiedPoints(problem, TEST_POINTS, stream(PURPOSE.test));
  const boundary = (problem.d === 1 ? crossings(eta) : contour(eta, side)).map((place) => (place + 0.5) / side);
  return { side, pixels, eta, boundary, bayes, test, testEta: etaAt(problem, test) };
}

/**
 * Return how far from a to b a straight line passes ½, as a fraction, or null if it does not.
 * @type {(a: number, b: number) => number | null}
 */
const crossing = (a, b) => (a >= 0.5 === b >= 0.5 ? null : (0.5 - a) / (b - a));

/**
 * Return the places, in pixels, at which η passes ½ on the line.
 * @param {Float64Array} eta
 */
function crossings(eta) {
  return [...eta.subarray(1)].flatMap((next, i) => {
    const part = crossing(eta[i], next);
    return part === null ? [] : [i + part];
  });
}

/**
 * Return the segments of the curve η = ½ by marching squares, as the column and row of each end.
 * @param {Float64Array} eta
 * @param {number} side
 */
function contour(eta, side) {
  const ends = [];
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const i = row * side + column;
      const bottom = crossing(eta[i], eta[i + 1]);
      const left = crossing(eta[i], eta[i + side]);
      const top = crossing(eta[i + side], eta[i + side + 1]);
      const right = crossing(eta[i + 1], eta[i + side + 1]);
      if (bottom !== null) ends.push(column + bottom, row);
      if (left !== null) ends.push(column, row + left);
      if (top !== null) ends.push(column + top, row + 1);
      if (right !== null) ends.push(column + 1, row + right);
    }
  }
  return Float32Array.from(ends);
}
