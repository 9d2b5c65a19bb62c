/** Fitting a rule, and its excess risk. A tie votes +1: in a cell, in an empty cell, among neighbours and among trees. */

import { inCube } from "./law.js";
import { nearest } from "./neighbors.js";
import { grid, randomTree } from "./partitions.js";
import { draw } from "./problem.js";
import { PURPOSE, stream } from "./random.js";

/** @import {Points} from "./law.js" */
/** @import {Partition} from "./partitions.js" */
/** @import {Problem, Sample} from "./problem.js" */
/** @import {Random} from "./random.js" */

/** @typedef {"partition" | "random_tree" | "random_forest" | "knn"} Rule */
/**
 * @typedef {object} Setting
 * @property {Problem} problem
 * @property {Rule} rule
 * @property {number} m
 * @property {number} size bins along each axis, cuts, or neighbours
 * @property {number} trees 1 unless it is a forest
 * @property {boolean} bootstrap
 * @property {number} seed
 */
/** @typedef {{partition: Partition, count: Int32Array, plus: Int32Array}} Tally N and the +1 labels of each cell. */
/** @typedef {{setting: Setting, sample: Sample, tallies: Tally[]}} Fit Nearest neighbours have no tallies. */

/** @type {(plus: number, count: number) => number} 1 for +1, and 0 for −1. */
export const vote = (plus, count) => Number(2 * plus >= count);

/**
 * @param {Setting} setting
 * @param {number[]} replicate with the seed, it names the random streams
 * @param {(done: number) => void} [progress]
 * @returns {Fit}
 */
export function fit(setting, replicate, progress) {
  const { problem, rule, m, size, trees, bootstrap, seed } = setting;
  const sample = draw(problem, m, stream(PURPOSE.sample, seed, ...replicate));
  if (rule === "knn") return { setting, sample, tallies: [] };
  const cube = inCube(problem.law, sample.points);
  const tallies = Array.from({ length: trees }, (_, tree) => {
    progress?.(tree / trees);
    /** @param {number} purpose */
    const random = (purpose) => stream(purpose, seed, tree, ...replicate);
    const partition = rule === "partition" ? grid(problem.d, size) : randomTree(problem.d, size, random(PURPOSE.tree));
    return tally(partition, partition.locate(cube), sample.labels, bootstrap ? random(PURPOSE.bootstrap) : null);
  });
  return { setting, sample, tallies };
}

/**
 * @param {Partition} partition
 * @param {Int32Array} cells of the training points
 * @param {Uint8Array} labels
 * @param {Random | null} resample if given, m points are drawn with replacement
 * @returns {Tally}
 */
function tally(partition, cells, labels, resample) {
  const [count, plus] = [new Int32Array(partition.size), new Int32Array(partition.size)];
  for (let drawn = 0; drawn < cells.length; drawn++) {
    const i = resample ? Math.floor(resample() * cells.length) : drawn;
    count[cells[i]]++;
    plus[cells[i]] += labels[i];
  }
  return { partition, count, plus };
}

/**
 * How many trees vote +1 at each point. Any other rule counts as one tree.
 * @param {Fit} fitted
 * @param {Points} points
 */
export function plusVotes({ setting, sample, tallies }, points) {
  if (setting.rule === "knn") {
    return nearest(sample, setting.size, points, true).plus.map((plus) => vote(plus, setting.size));
  }
  const cube = inCube(setting.problem.law, points);
  const votes = new Int32Array(points[0].length);
  for (const { partition, count, plus } of tallies) {
    const cells = partition.locate(cube);
    for (let i = 0; i < cells.length; i++) votes[i] += vote(plus[cells[i]], count[cells[i]]);
  }
  return votes;
}

/**
 * Lemma 6.1: the excess is the mean of |2η − 1| where the rule differs from the Bayes rule.
 * `treeExcess` is the mean excess of the single trees.
 * @param {Fit} fitted
 * @param {Points} points of the law of X
 * @param {Float64Array} eta at those points
 */
export function excessOf(fitted, points, eta) {
  const { trees } = fitted.setting;
  const votes = plusVotes(fitted, points);
  let [excess, treeExcess] = [0, 0];
  for (let i = 0; i < eta.length; i++) {
    const cost = Math.abs(2 * eta[i] - 1);
    const bayes = Number(eta[i] >= 0.5);
    excess += cost * Math.abs(vote(votes[i], trees) - bayes);
    treeExcess += cost * Math.abs(votes[i] / trees - bayes);
  }
  return { excess: excess / eta.length, treeExcess: treeExcess / eta.length };
}
