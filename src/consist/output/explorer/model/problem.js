/** A problem is a law of X with η(x) = P(Y = +1 | X = x). */

import { evaluate } from "./evaluate.js";
import { place, posterior } from "./law.js";
import { Mistake } from "./mistake.js";
import { PURPOSE, stratified, stream } from "./random.js";

/** @import {Tree} from "./evaluate.js" */
/** @import {Law, Points} from "./law.js" */
/** @import {Random} from "./random.js" */

/** @typedef {{d: number, law: Law, eta: Tree | null}} Problem Without a formula, η is the mixture's own. */
/** @typedef {{points: Points, labels: Uint8Array}} Sample A label is 1 for +1, and 0 for −1. */

const ROUNDING = 1e-12; // 0.1 + 0.9 need not be exactly 1
const CHUNK = 4096;

/**
 * η is never clipped: a value that is no probability is named with its point.
 * @param {Problem} problem
 * @param {Points} points
 */
export function etaAt({ law, eta }, points) {
  if (eta === null) return posterior(law, points);
  const values = new Float64Array(points[0].length);
  for (let start = 0; start < values.length; start += CHUNK) {
    const chunk = points.map((row) => row.subarray(start, start + CHUNK));
    values.set(evaluate(eta, chunk)[0], start);
  }
  for (let i = 0; i < values.length; i++) {
    if (values[i] >= -ROUNDING && values[i] <= 1 + ROUNDING) continue;
    const point = points.map((row, axis) => `x${axis + 1} = ${Number(row[i].toPrecision(4))}`).join(", ");
    throw new Mistake("problems.not_a_probability", { value: String(Number(values[i].toPrecision(10))), point });
  }
  return values;
}

/**
 * A larger m adds points to the same sample.
 * @param {Problem} problem
 * @param {number} m
 * @param {Random} random
 * @returns {Sample}
 */
export function draw(problem, m, random) {
  const points = Array.from({ length: problem.d }, () => new Float64Array(m));
  const coins = new Float64Array(m);
  for (let i = 0; i < m; i++) {
    for (let axis = 0; axis < problem.d; axis++) points[axis][i] = random();
    coins[i] = random();
  }
  const eta = etaAt(problem, place(problem.law, points));
  const labels = new Uint8Array(m);
  for (let i = 0; i < m; i++) labels[i] = Number(coins[i] < eta[i]);
  return { points, labels };
}

/**
 * About n points of the law of X, evenly spread.
 * @param {Problem} problem
 * @param {number} n
 * @param {Random} random
 */
export function spread({ d, law }, n, random) {
  return place(law, stratified(d, n, random));
}

/**
 * R* = E min(η, 1 − η). The corners are tried first, since that is where η most often leaves [0, 1].
 * @param {Problem} problem
 */
export function bayesRisk(problem) {
  const [low, high] = [1e-9, 1 - 1e-9];
  const corners = [Float64Array.of(low, high, low, high), Float64Array.of(low, high, high, low)];
  etaAt(problem, place(problem.law, corners.slice(0, problem.d)));
  const eta = etaAt(problem, spread(problem, 2 ** 16, stream(PURPOSE.test)));
  return eta.reduce((sum, p) => sum + Math.max(Math.min(p, 1 - p), 0), 0) / eta.length;
}
