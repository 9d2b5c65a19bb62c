/**
 * Exact nearest neighbours for many queries at once.
 *
 * Take a block of queries within ρ of its centre, whose k-th neighbour is at distance r. A training point nearer
 * than r − 2ρ to the centre is a neighbour of every query, and one beyond r + 2ρ of none. So only a ring of
 * candidates is handed to the two halves of the block, and a block whose vote is already sure is not split at all.
 */

/** @import {Points} from "./law.js" */
/** @import {Sample} from "./problem.js" */

/**
 * Return what the k nearest training points of each query hold.
 * @param {Sample} sample
 * @param {number} k at most the size of the sample
 * @param {Points} queries
 * @param {boolean} votesOnly if so, `plus` is right only in which side of k/2 it is on, and `radius` is not set
 * @returns {{plus: Int32Array, radius: Float64Array}} the +1 labels among the k, and the distance to the last
 */
export function nearest({ points, labels }, k, queries, votesOnly) {
  const [x1, x2 = new Float64Array(labels.length)] = points;
  const [q1, q2 = new Float64Array(q1.length)] = queries;
  const [candidates, order] = [upTo(labels.length), upTo(q1.length)];
  const [distances, scratch] = [new Float64Array(labels.length), new Float64Array(labels.length)];
  const found = { plus: new Int32Array(q1.length), radius: new Float64Array(q1.length) };

  /**
   * Record the result for the queries order[from:to], which each have `wanted` more neighbours among
   * candidates[0:size], and `plus` labels +1 among those that are already sure.
   * @type {(from: number, to: number, size: number, wanted: number, plus: number) => void}
   */
  const visit = (from, to, size, wanted, plus) => {
    const [c1, half1] = extent(q1, order, from, to);
    const [c2, half2] = extent(q2, order, from, to);
    for (let i = 0; i < size; i++) {
      const a = x1[candidates[i]] - c1;
      const b = x2[candidates[i]] - c2;
      scratch[i] = distances[i] = Math.sqrt(a * a + b * b);
    }
    const radius = select(scratch, size, wanted - 1);
    const margin = 2 * Math.sqrt(half1 * half1 + half2 * half2);

    let kept = 0;
    let keptPlus = 0;
    for (let i = 0; i < size; i++) {
      const point = candidates[i];
      if (distances[i] < radius - margin) {
        wanted--;
        plus += labels[point];
      } else if (distances[i] <= radius + margin) {
        candidates[i] = candidates[kept];
        candidates[kept++] = point;
        keptPlus += labels[point];
      }
    }

    const fewest = plus + Math.max(0, wanted - (kept - keptPlus));
    const sure = votesOnly && (2 * fewest >= k || 2 * (plus + Math.min(wanted, keptPlus)) < k);
    const middle = sure ? from : half1 >= half2 ? divide(q1, order, from, to, c1) : divide(q2, order, from, to, c2);
    if (from < middle && middle < to) {
      visit(from, middle, kept, wanted, plus);
      visit(middle, to, kept, wanted, plus);
      return;
    }
    // Unless the vote is sure, the block is one point, and the candidates left are tied for the last place.
    for (let i = 0; i < wanted && !sure; i++) plus += labels[candidates[i]];
    for (let i = from; i < to; i++) {
      found.plus[order[i]] = sure ? fewest : plus;
      found.radius[order[i]] = radius;
    }
  };

  visit(0, order.length, labels.length, k, 0);
  return found;
}

/**
 * Return the numbers 0, 1, …, n − 1.
 * @param {number} n
 */
function upTo(n) {
  const numbers = new Int32Array(n);
  for (let i = 0; i < n; i++) numbers[i] = i;
  return numbers;
}

/**
 * Return the centre and half the range of the values at order[from:to].
 * @type {(values: Float64Array, order: Int32Array, from: number, to: number) => [number, number]}
 */
function extent(values, order, from, to) {
  let low = Infinity;
  let high = -Infinity;
  for (let i = from; i < to; i++) {
    const value = values[order[i]];
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [(low + high) / 2, (high - low) / 2];
}

/**
 * Move the values below `cut` to the front of order[from:to], and return where they end.
 * @type {(values: Float64Array, order: Int32Array, from: number, to: number, cut: number) => number}
 */
function divide(values, order, from, to, cut) {
  let end = from;
  for (let i = from; i < to; i++) {
    const index = order[i];
    if (values[index] >= cut) continue;
    order[i] = order[end];
    order[end++] = index;
  }
  return end;
}

/**
 * Return the value of a given rank among values[0:size], which it reorders, by Hoare's selection.
 * @type {(values: Float64Array, size: number, rank: number) => number}
 */
function select(values, size, rank) {
  let low = 0;
  let high = size - 1;
  while (low < high) {
    const pivot = values[rank];
    let i = low;
    let j = high;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const value = values[i];
      values[i++] = values[j];
      values[j--] = value;
    }
    if (j < rank) low = i;
    if (rank < i) high = j;
  }
  return values[rank];
}
