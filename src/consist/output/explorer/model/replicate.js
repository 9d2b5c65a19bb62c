/** One replicate: a fresh sample with fresh trees, its excess risk, and the cells that Theorem 6.4 speaks of. */

import { inCube } from "./law.js";
import { nearest } from "./neighbors.js";
import { diameter } from "./partitions.js";
import { etaAt, spread } from "./problem.js";
import { PURPOSE, stream } from "./random.js";
import { excessOf, fit } from "./rules.js";

/** @import {Points} from "./law.js" */
/** @import {Fit, Setting} from "./rules.js" */

/**
 * @typedef {object} Replicate
 * @property {number} excess
 * @property {number} treeExcess
 * @property {number} voteVariance
 * @property {number} diameter the mean of Diam Ω(X)
 * @property {number[]} counts N(X) at a few points, since quantiles do not average
 */

const DESCRIBED_POINTS = 36;

/**
 * The errors of a larger sample are finer, and take more points to resolve. Any number is unbiased.
 * @param {number} m
 */
const testPoints = (m) => Math.min(Math.max(m, 256), 16384);

/**
 * @param {Setting} setting
 * @param {number} index
 * @returns {Replicate}
 */
export function replicate(setting, index) {
  const { problem, rule, m, seed } = setting;
  const fitted = fit(setting, [m, index]);
  const random = stream(PURPOSE.test, seed, m, index);
  const points = spread(problem, testPoints(m), random);
  const eta = etaAt(problem, points);
  const { diameters, counts } = cellsAt(fitted, spread(problem, DESCRIBED_POINTS, random));
  return {
    ...excessOf(fitted, points, eta),
    voteVariance: rule === "partition" ? voteVariance(fitted, points, eta) : 0,
    diameter: diameters.reduce((sum, length) => sum + length) / diameters.length,
    counts,
  };
}

/**
 * Roughly the nanoseconds that a replicate takes. It sets how many are run, so it must not depend on the machine.
 * @param {Setting} setting
 */
export function cost({ rule, m, size, trees, problem }) {
  const points = m + testPoints(m);
  if (rule === "knn") return 600 * points;
  if (rule === "partition") return 100 * points + 5 * size ** problem.d;
  return 100 * points + trees * (10 * points * (1 + Math.log(1 + size)) + 100 * size + 5000);
}

/**
 * A forest is described by its first tree, and nearest neighbours by the ball that holds them.
 * @param {Fit} fitted
 * @param {Points} points
 */
function cellsAt({ setting: { problem, size }, sample, tallies: [first] }, points) {
  if (!first) {
    const radii = [...nearest(sample, size, points, false).radius];
    return { diameters: radii.map((radius) => 2 * radius), counts: radii.map(() => size) };
  }
  const cells = [...first.partition.locate(inCube(problem.law, points))];
  return {
    diameters: cells.map((cell) => diameter(first.partition, cell, problem.d)),
    counts: cells.map((cell) => first.count[cell]),
  };
}

/**
 * Roughly the variance of a histogram's excess from label noise alone. A vote that flips in one replicate in
 * fifty can carry most of the variance, and a run that sees no flip looks far more precise than it is.
 * @param {Fit} fitted
 * @param {Points} points
 * @param {Float64Array} eta
 */
function voteVariance({ setting, tallies: [{ partition, count }] }, points, eta) {
  const cells = partition.locate(inCube(setting.problem.law, points));
  const [visits, leans] = [new Int32Array(partition.size), new Float64Array(partition.size)];
  cells.forEach((cell, i) => {
    visits[cell]++;
    leans[cell] += 2 * eta[i] - 1;
  });
  return leans.reduce((variance, total, cell) => {
    if (!visits[cell] || !count[cell]) return variance;
    const lean = total / visits[cell];
    const flip = normalTail(Math.abs(lean) * Math.sqrt(count[cell] / Math.max(1 - lean ** 2, 1e-12)));
    return variance + flip * (1 - flip) * (total / eta.length) ** 2;
  }, 0);
}

/**
 * P(Z > z) for z ≥ 0, by Börjesson and Sundberg's approximation, which is within 0.3% of it however far out.
 * @param {number} z
 */
function normalTail(z) {
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51));
}
