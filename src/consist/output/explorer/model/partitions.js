/** Ways to cut the unit cube into boxes without looking at the data. */

/** @import {Points} from "./law.js" */
/** @import {Random} from "./random.js" */

/**
 * @typedef {object} Partition
 * @property {number} size the number of cells
 * @property {(points: Points) => Int32Array} locate the cell of each point
 * @property {(cell: number, axis: number, end: number) => number} edge a cell's lower (0) or upper (1) end
 * @property {{axis: number, cells: number[]}} [lastCut] with the two cells that it made, the lower first
 */

/**
 * Return the regular grid of the histogram rule.
 * @param {number} d
 * @param {number} bins along each axis
 * @returns {Partition}
 */
export function grid(d, bins) {
  return {
    size: bins ** d,
    /** Return the cell in which each point lies. */
    locate(points) {
      const cells = new Int32Array(points[0].length);
      points.forEach((row, axis) => {
        const stride = bins ** axis;
        for (let i = 0; i < row.length; i++) cells[i] += stride * Math.min(Math.floor(row[i] * bins), bins - 1);
      });
      return cells;
    },
    edge: (cell, axis, end) => ((axis ? Math.floor(cell / bins) : cell % bins) + end) / bins,
  };
}

/**
 * Return a purely random tree. Each of its k cuts picks a leaf, a coordinate and a place, all uniformly. From the same
 * stream, the tree with k + 1 cuts is this one with one more.
 * @param {number} d
 * @param {number} k
 * @param {Random} random
 * @returns {Partition}
 */
export function randomTree(d, k, random) {
  const axes = new Uint8Array(k);
  const cuts = new Float64Array(k);
  // Slot 0 is the root, and slots 2j + 1 and 2j + 2 are the sides of cut j. Each holds a cut, or ~leaf.
  const slots = new Int32Array(2 * k + 1).fill(~0);
  const slotOfLeaf = new Int32Array(k + 1);
  const edges = new Float64Array(2 * d * (k + 1));
  for (let axis = 0; axis < d; axis++) edges[2 * axis + 1] = 1;

  let leaf = 0;
  for (let j = 0; j < k; j++) {
    leaf = Math.floor(random() * (j + 1));
    axes[j] = Math.floor(random() * d);
    const [lower, upper, side] = [2 * d * leaf, 2 * d * (j + 1), 2 * axes[j]];
    for (let i = 0; i < 2 * d; i++) edges[upper + i] = edges[lower + i];
    cuts[j] = edges[lower + side] + random() * (edges[lower + side + 1] - edges[lower + side]);
    edges[lower + side + 1] = edges[upper + side] = cuts[j];
    slots[slotOfLeaf[leaf]] = j;
    slots[(slotOfLeaf[leaf] = 2 * j + 1)] = ~leaf;
    slots[(slotOfLeaf[j + 1] = 2 * j + 2)] = ~(j + 1);
  }
  return {
    size: k + 1,
    locate: (points) => descend(slots, axes, cuts, points),
    edge: (cell, axis, end) => edges[2 * (d * cell + axis) + end],
    lastCut: k ? { axis: axes[k - 1], cells: [leaf, k] } : undefined,
  };
}

/**
 * Return the leaf of a random tree in which each point lies.
 * @param {Int32Array} slots
 * @param {Uint8Array} axes
 * @param {Float64Array} cuts
 * @param {Points} points
 */
function descend(slots, axes, cuts, [first, second = first]) {
  const cells = new Int32Array(first.length);
  const x = new Float64Array(2);
  for (let i = 0; i < cells.length; i++) {
    x[0] = first[i];
    x[1] = second[i];
    let j = slots[0];
    while (j >= 0) j = slots[2 * j + 1 + Number(x[axes[j]] >= cuts[j])];
    cells[i] = ~j;
  }
  return cells;
}

/**
 * Return the length of a cell's diagonal.
 * @param {Partition} partition
 * @param {number} cell
 * @param {number} d
 */
export function diameter({ edge }, cell, d) {
  return Math.hypot(edge(cell, 0, 1) - edge(cell, 0, 0), d === 2 ? edge(cell, 1, 1) - edge(cell, 1, 0) : 0);
}
