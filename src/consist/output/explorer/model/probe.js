/** What a fitted rule does at one point x. For a forest, the cell is that of its first tree. */

import { inCube, nodesIn } from "./law.js";
import { nearest } from "./neighbors.js";
import { diameter } from "./partitions.js";
import { boxOf } from "./picture.js";
import { etaOrNaN } from "./problem.js";
import { stratified } from "./random.js";
import { vote } from "./rules.js";

/** @import {Box, Points} from "./law.js" */
/** @import {Problem} from "./problem.js" */
/** @import {Fit} from "./rules.js" */

/**
 * @typedef {object} Probe
 * @property {number[]} x
 * @property {Box[]} boxes Ω(x) in each tree, or the box around the ball of neighbours
 * @property {number[]} votes of each tree
 * @property {number} count N(x)
 * @property {number} plus the +1 labels in Ω(x)
 * @property {number} diameter
 * @property {number} mean η̄(x); NaN if the cell has next to no mass
 * @property {number} eta NaN if the formula has no value exactly at x
 */

const NODES = 4096; // of the midpoint rule, which is ample for the two decimals that are shown

/**
 * Return the cell of x with its counts and votes, and η there.
 * @param {Fit} fitted
 * @param {number[]} x
 * @returns {Probe}
 */
export function probe(fitted, x) {
  const point = x.map((coordinate) => Float64Array.of(coordinate));
  const cell = fitted.setting.rule === "knn" ? ballAt(fitted, point) : cellAt(fitted, point);
  return { x, eta: etaOrNaN(fitted.setting.problem, point)[0], ...cell };
}

/**
 * Return what a histogram, a tree or a forest holds at one point.
 * @param {Fit} fitted
 * @param {Points} point
 */
function cellAt({ setting: { problem }, tallies }, point) {
  const cells = tallies.map(({ partition }) => partition.locate(inCube(problem.law, point))[0]);
  const boxes = tallies.map(({ partition }, tree) => boxOf(problem.law, partition, cells[tree]));
  return {
    boxes,
    votes: tallies.map(({ plus, count }, tree) => vote(plus[cells[tree]], count[cells[tree]])),
    count: tallies[0].count[cells[0]],
    plus: tallies[0].plus[cells[0]],
    diameter: diameter(tallies[0].partition, cells[0], problem.d),
    mean: meanEta(problem, boxes[0], () => true),
  };
}

/**
 * Return what the ball of nearest neighbours holds at one point.
 * @param {Fit} fitted
 * @param {Points} point
 */
function ballAt({ setting: { problem, size }, sample }, point) {
  const found = nearest(sample, size, point, false);
  const [plus, radius] = [found.plus[0], found.radius[0]];
  /** @type {Box} */
  const box = point.map(([x]) => [x - radius, x + radius]);
  const mean = meanEta(problem, box, (y) => Math.hypot(...y.map((value, axis) => value - point[axis][0])) <= radius);
  return { boxes: [box], votes: [vote(plus, size)], count: size, plus, diameter: 2 * radius, mean };
}

/**
 * Return the mean of η(X), given that X lies in a part of a box, by the midpoint rule.
 * @param {Problem} problem
 * @param {Box} box
 * @param {(x: number[]) => boolean} inside
 */
function meanEta(problem, box, inside) {
  const midpoints = stratified(problem.d, NODES, () => 0.5);
  const { points, weights } = nodesIn(problem.law, box, midpoints);
  const eta = etaOrNaN(problem, points);
  let [sum, mass] = [0, 0];
  weights.forEach((weight, i) => {
    if (Number.isNaN(eta[i]) || !inside(points.map((row) => row[i]))) return;
    sum += weight * eta[i];
    mass += weight;
  });
  return sum / mass;
}
