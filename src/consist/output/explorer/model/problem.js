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
const CHUNK = 4096; // points that are evaluated at once, so that the steps of a formula stay in the cache
const CHECKED_POINTS = 2 ** 12; // at which a newly typed η is tried, which takes about a millisecond
const RISK_POINTS = 2 ** 16; // for R*, of which three digits are shown
// Points next to the corners, where η most often leaves [0, 1]. None lies on a diagonal, where it may have no value.
const CORNERS = [
  [1e-9, 1 - 1e-9, 1e-9, 1 - 1e-9],
  [2e-9, 1 - 2e-9, 1 - 2e-9, 2e-9],
];

/**
 * Return how far a value lies outside [0, 1]. That is at most 0 for a probability, and ∞ for NaN.
 * @param {number} value
 */
const beyondUnit = (value) => (Number.isNaN(value) ? Infinity : Math.max(-value, value - 1) - ROUNDING);

/**
 * Return the value of η's formula at each point, whether or not it is a probability.
 * @param {Problem} problem
 * @param {Points} points
 */
function uncheckedEta({ law, eta }, points) {
  if (eta === null) return posterior(law, points);
  const values = new Float64Array(points[0].length);
  for (let start = 0; start < values.length; start += CHUNK) {
    const chunk = points.map((row) => row.subarray(start, start + CHUNK));
    values.set(evaluate(eta, chunk)[0], start);
  }
  return values;
}

/**
 * Return η at each point. It is never clipped: if any value is no probability, the worst is thrown with its point.
 * @param {Problem} problem
 * @param {Points} points
 */
export function etaAt(problem, points) {
  const values = uncheckedEta(problem, points);
  let [worst, distance] = [-1, 0];
  for (let i = 0; i < values.length; i++) {
    if (beyondUnit(values[i]) > distance) [worst, distance] = [i, beyondUnit(values[i])];
  }
  if (worst < 0) return values;
  const point = points.map((row, axis) => `x${axis + 1} = ${Number(row[worst].toFixed(3))}`).join(", ");
  if (distance === Infinity) throw new Mistake("explorer.eta_undefined", { point });
  const decimals = Math.max(3, 1 - Math.floor(Math.log10(distance))); // so that 1.00001 does not read as 1
  throw new Mistake("explorer.eta_outside", { value: Number(values[worst].toFixed(decimals)), point });
}

/**
 * Return η at each point, with NaN where it is no probability. A single such point has no mass, and is no mistake.
 * @param {Problem} problem
 * @param {Points} points
 */
export function etaOrNaN(problem, points) {
  return uncheckedEta(problem, points).map((value) => (beyondUnit(value) > 0 ? NaN : value));
}

/**
 * Throw the worst value of η that is no probability, among the corners and some thousands of points.
 * @param {Problem} problem
 */
export function checkEta(problem) {
  const inside = stratified(problem.d, CHECKED_POINTS, stream(PURPOSE.test));
  const points = inside.map((row, axis) => Float64Array.of(...CORNERS[axis], ...row));
  etaAt(problem, place(problem.law, points));
}

/**
 * Return a training set of m points. From the same stream, a larger m adds points to the same set.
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
 * Return about n points of the law of X, stratified so that they cover it evenly.
 * @param {Problem} problem
 * @param {number} n
 * @param {Random} random
 */
export function stratifiedPoints({ d, law }, n, random) {
  return place(law, stratified(d, n, random));
}

/**
 * Return the Bayes risk R* = E min(η, 1 − η), as a mean over stratified points.
 * @param {Problem} problem
 */
export function bayesRisk(problem) {
  const eta = etaAt(problem, stratifiedPoints(problem, RISK_POINTS, stream(PURPOSE.test)));
  return eta.reduce((sum, p) => sum + Math.max(Math.min(p, 1 - p), 0), 0) / eta.length;
}
