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
/**
 * @typedef {object} Tally One fitted tree or histogram.
 * @property {Partition} partition
 * @property {Int32Array} count the training points in each cell
 * @property {Int32Array} plus the +1 labels in each cell
 * @property {Uint8Array | null} draws how often the bootstrap drew each point; only the first tree keeps them
 */
/** @typedef {{setting: Setting, sample: Sample, tallies: Tally[]}} Fit Nearest neighbours have no tallies. */

/**
 * Return the majority label, given the +1 labels among `count`: 1 for +1, and 0 for −1.
 * @type {(plus: number, count: number) => number}
 */
export const vote = (plus, count) => Number(2 * plus >= count);

/**
 * Draw a training set, and return the rule that is fitted to it.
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
    const random = stream(PURPOSE.tree, seed, tree, ...replicate);
    const partition = rule === "partition" ? grid(problem.d, size) : randomTree(problem.d, size, random);
    const draws = bootstrap ? bootstrapDraws(m, stream(PURPOSE.bootstrap, seed, tree, ...replicate)) : null;
    return { partition, ...tally(partition, partition.locate(cube), sample.labels, draws), draws: tree ? null : draws };
  });
  return { setting, sample, tallies };
}

/**
 * Return how often each of m points is drawn, in m draws with replacement.
 * @param {number} m
 * @param {Random} random
 */
function bootstrapDraws(m, random) {
  const draws = new Uint8Array(m);
  for (let i = 0; i < m; i++) draws[Math.floor(random() * m)]++;
  return draws;
}

/**
 * Return the number of training points in each cell, and of their +1 labels.
 * @param {Partition} partition
 * @param {Int32Array} cells of the training points
 * @param {Uint8Array} labels
 * @param {Uint8Array | null} draws how often each point counts, if not once
 */
function tally(partition, cells, labels, draws) {
  const [count, plus] = [new Int32Array(partition.size), new Int32Array(partition.size)];
  for (let i = 0; i < cells.length; i++) {
    const times = draws ? draws[i] : 1;
    count[cells[i]] += times;
    plus[cells[i]] += times * labels[i];
  }
  return { count, plus };
}

/**
 * Return how many trees vote +1 at each point. Any other rule counts as one tree.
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
 * Return the excess risk, which by Lemma 6.1 is the mean of |2η − 1| where the rule differs from the Bayes rule.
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
