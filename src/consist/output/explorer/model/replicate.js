/** One replicate: a fresh sample with fresh trees, its excess risk, and the cells that Theorem 6.4 speaks of. */

import { inCube } from "./law.js";
import { nearest } from "./neighbors.js";
import { diameter } from "./partitions.js";
import { etaAt, stratifiedPoints } from "./problem.js";
import { PURPOSE, stream } from "./random.js";
import { excessOf, fit } from "./rules.js";

/** @import {Points} from "./law.js" */
/** @import {Fit, Setting} from "./rules.js" */

/**
 * @typedef {object} Replicate
 * @property {number} excess
 * @property {number} treeExcess the mean excess of a forest's single trees
 * @property {number} voteVariance the variance of a histogram's excess that noisy labels cause
 * @property {number} diameter the mean of Diam Ω(X)
 * @property {number[]} counts N(X) at a few points, since quantiles do not average
 */

const DESCRIBED_POINTS = 36; // at which each replicate records the diameter and the count of the cell
const [FEWEST_TEST_POINTS, MOST_TEST_POINTS] = [256, 16384];
// Rough nanoseconds, set by hand: for a point, a point's neighbours, a grid's cell, a point's step down a tree, a cut,
// and a tree. Only the number of replicates depends on them.
const COSTS = { point: 100, neighbors: 600, cell: 5, step: 10, cut: 100, tree: 5000 };

/**
 * Return the number of test points. Any number is unbiased, but the errors of a larger sample are finer, and take more
 * points to resolve.
 * @param {number} m
 */
const testPoints = (m) => Math.min(Math.max(m, FEWEST_TEST_POINTS), MOST_TEST_POINTS);

/**
 * Return the measurements of one replicate. Its index names its random streams.
 * @param {Setting} setting
 * @param {number} index
 * @returns {Replicate}
 */
export function replicate(setting, index) {
  const { problem, rule, m, seed } = setting;
  const fitted = fit(setting, [m, index]);
  const random = stream(PURPOSE.test, seed, m, index);
  const points = stratifiedPoints(problem, testPoints(m), random);
  const eta = etaAt(problem, points);
  const { diameters, counts } = cellsAt(fitted, stratifiedPoints(problem, DESCRIBED_POINTS, random));
  return {
    ...excessOf(fitted, points, eta),
    voteVariance: rule === "partition" ? voteVariance(fitted, points, eta) : 0,
    diameter: diameters.reduce((sum, length) => sum + length) / diameters.length,
    counts,
  };
}

/**
 * Return roughly the nanoseconds that a replicate takes. That sets how many are run, so it must not depend on the
 * machine.
 * @param {Setting} setting
 */
export function cost({ rule, m, size, trees, problem }) {
  const points = m + testPoints(m);
  if (rule === "knn") return COSTS.neighbors * points;
  if (rule === "partition") return COSTS.point * points + COSTS.cell * size ** problem.d;
  const tree = COSTS.step * points * (1 + Math.log(1 + size)) + COSTS.cut * size + COSTS.tree;
  return COSTS.point * points + trees * tree;
}

/**
 * Return the diameter and the count of the cell of each point. A forest is described by its first tree, and nearest
 * neighbours by the ball that holds them.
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
 * Return roughly the variance of a histogram's excess from label noise alone, by a normal approximation. A vote that
 * flips in one replicate in fifty can carry most of the variance, and a run that sees no flip looks far more precise
 * than it is.
 * @param {Fit} fitted
 * @param {Points} points
 * @param {Float64Array} eta
 */
function voteVariance({ setting, tallies: [{ partition, count }] }, points, eta) {
  const cells = partition.locate(inCube(setting.problem.law, points));
  const [visits, margins] = [new Int32Array(partition.size), new Float64Array(partition.size)];
  cells.forEach((cell, i) => {
    visits[cell]++;
    margins[cell] += 2 * eta[i] - 1;
  });
  return margins.reduce((variance, total, cell) => {
    if (!visits[cell] || !count[cell]) return variance;
    const margin = total / visits[cell];
    const flip = normalTail(Math.abs(margin) * Math.sqrt(count[cell] / Math.max(1 - margin ** 2, 1e-12)));
    return variance + flip * (1 - flip) * (total / eta.length) ** 2;
  }, 0);
}

/**
 * Return P(Z > z) for z ≥ 0, by Börjesson and Sundberg's approximation, which is within 0.3% of it however far out.
 * @param {number} z
 */
function normalTail(z) {
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI) / (0.661 * z + 0.339 * Math.sqrt(z * z + 5.51));
}
