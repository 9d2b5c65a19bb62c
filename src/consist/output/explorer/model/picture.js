/** Everything that the three pictures of one fitted rule show, as numbers. */

import { fromCube } from "./law.js";
import { nearest } from "./neighbors.js";
import { excessOf, plusVotes, vote } from "./rules.js";

/** @import {Background} from "./background.js" */
/** @import {Box, Law} from "./law.js" */
/** @import {Partition} from "./partitions.js" */
/** @import {Fit} from "./rules.js" */

/** @typedef {ReturnType<typeof picture>} Picture */

// Both are set by hand: with more, the points or the edges would fill the picture.
const SHOWN_POINTS = 20000;
const OUTLINED_CELLS = 5000;

/**
 * Return what the pictures of a fitted rule show: its answer at each pixel, its cells, its points and its excess.
 * @param {Fit} fitted
 * @param {Background} background
 */
export function picture(fitted, { side, pixels, eta, boundary, bayes, test, testEta }) {
  const { setting, sample, tallies } = fitted;
  const { law } = setting.problem;
  const only = tallies.length === 1 ? tallies[0] : null;
  const first = tallies.at(0);
  const cut = first?.partition.lastCut;
  const cells = Array.from({ length: only && only.partition.size <= OUTLINED_CELLS ? only.partition.size : 0 });
  const share = setting.rule === "knn" ? neighborShares(fitted, pixels) : cellShares(fitted, side);
  return {
    setting,
    side,
    eta,
    boundary,
    bayes,
    ...excessOf(fitted, test, testEta),
    /** At each pixel η̂ (NaN in an empty cell), or a forest's share of +1 votes. */
    share,
    hasEmpty: Boolean(only?.count.includes(0)) && share.includes(NaN),
    points: sample.points.map((row) => row.slice(0, SHOWN_POINTS)),
    labels: sample.labels.slice(0, SHOWN_POINTS),
    /** How often the bootstrap of the first tree drew each point, if there is a bootstrap. */
    draws: first?.draws?.slice(0, SHOWN_POINTS) ?? null,
    cells: only
      ? cells.map((_, i) => ({ box: boxOf(law, only.partition, i), vote: vote(only.plus[i], only.count[i]) }))
      : [],
    /** The newest cut of the first tree, with the two cells that it made. */
    lastCut: first && cut ? { axis: cut.axis, halves: cut.cells.map((i) => boxOf(law, first.partition, i)) } : null,
  };
}

/**
 * Return a cell as a box in the coordinates of X.
 * @param {Law} law
 * @param {Partition} partition
 * @param {number} cell
 * @returns {Box}
 */
export function boxOf(law, { edge }, cell) {
  return law.window.map((_, axis) => [
    fromCube(law, axis, edge(cell, axis, 0)),
    fromCube(law, axis, edge(cell, axis, 1)),
  ]);
}

/**
 * Return the share of +1 labels among each pixel's neighbours. In the plane it returns only their vote, as 0 or 1,
 * which is many times faster.
 * @param {Fit} fitted
 * @param {Float64Array[]} pixels
 */
function neighborShares(fitted, pixels) {
  const { problem, size } = fitted.setting;
  if (problem.d === 2) return new Float32Array(plusVotes(fitted, pixels));
  return Float32Array.from(nearest(fitted.sample, size, pixels, false).plus, (plus) => plus / size);
}

/**
 * Return η̂ at each pixel, or a forest's share of +1 votes. Filling each cell's pixels is far cheaper than sending each
 * pixel down each tree.
 * @param {Fit} fitted
 * @param {number} side
 */
function cellShares({ setting, tallies }, side) {
  const { d, law } = setting.problem;
  const shares = new Float32Array(side ** d);
  /**
   * Return the first pixel along an axis whose centre is not below the place u of the unit cube.
   * @type {(axis: number, u: number) => number}
   */
  const pixel = (axis, u) => {
    const range = law.window[axis];
    const fraction = (fromCube(law, axis, u) - range[0]) / (range[1] - range[0]);
    return Math.min(Math.max(Math.ceil(fraction * side - 0.5), 0), side) | 0;
  };
  for (const { partition, count, plus } of tallies) {
    for (let cell = 0; cell < partition.size; cell++) {
      const value = tallies.length > 1 ? vote(plus[cell], count[cell]) : plus[cell] / count[cell];
      if (value === 0) continue;
      const left = pixel(0, partition.edge(cell, 0, 0));
      const right = pixel(0, partition.edge(cell, 0, 1));
      const top = d === 2 ? pixel(1, partition.edge(cell, 1, 1)) : 1;
      for (let row = d === 2 ? pixel(1, partition.edge(cell, 1, 0)) : 0; row < top && left < right; row++) {
        if (tallies.length === 1) shares.fill(value, row * side + left, row * side + right);
        else {
          // A forest's votes are marked where they start and end, and summed below.
          shares[row * side + left]++;
          if (row * side + right < shares.length) shares[row * side + right]--;
        }
      }
    }
  }
  for (let i = 0, votes = 0; i < shares.length && tallies.length > 1; i++)
    shares[i] = (votes += shares[i]) / tallies.length;
  return shares;
}
