/**
 * The law of X. Pick a component, draw independent coordinates Z, and set X = mean + root·Z. That covers both
 * independent marginals (one component, which changes nothing) and mixtures of Gaussians (normal Z).
 */

/** @typedef {Float64Array[]} Points One array for each coordinate. */
/** @typedef {[number, number][]} Box The two ends of each side. */
/** @typedef {{reach: number, values: number[]}} Quantiles At evenly spaced log odds from −reach to reach. */
/** @typedef {{positive: boolean, weight: number, mean: number[], root: number[][]}} Component */
/**
 * @typedef {object} Law
 * @property {(Quantiles | null)[]} quantiles of each coordinate of Z; null if it is uniform on [0, 1]
 * @property {Component[]} components each root is lower triangular
 * @property {boolean[]} bounded whether each coordinate of X lies in [0, 1]
 * @property {Box} window the part that is drawn
 */

/**
 * Return the quantile at level v, by linear interpolation in the table.
 * @param {Quantiles | null} table
 * @param {number} v
 */
function quantile(table, v) {
  if (!table) return v;
  const { reach, values } = table;
  const logOdds = Math.min(Math.max(Math.log(v / (1 - v)), -reach), reach);
  /** Turn uniform points of the unit cube into points of the law, in place, and return them. */
  const place = ((logOdds + reach) / (2 * reach)) * (values.length - 1);
  const i = Math.min(Math.floor(place), values.length - 2);
  return values[i] + (place - i) * (values[i + 1] - values[i]);
}

/**
 * Return P(Z ≤ z), which is the inverse of `quantile`.
 * @param {Quantiles | null} table
 * @param {number} z
 */
function massBelow(table, z) {
  if (!table) return Math.min(Math.max(z, 0), 1);
  const { reach, values } = table;
  let [low, high] = [0, values.length - 1];
  if (z <= values[low] || z >= values[high]) return Number(z > values[low]);
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (values[middle] <= z) low = middle;
    else high = middle;
  }
  const place = low + (z - values[low]) / (values[high] - values[low]);
  return 1 / (1 + Math.exp(reach - (2 * reach * place) / (values.length - 1)));
}

/**
 * Turn uniform points of the unit cube into points of the law, in place.
 * @param {Law} law
 * @param {Points} points
 */
export function place({ quantiles, components }, points) {
  if (quantiles.every((table) => !table)) return points;
  const [first, second] = points;
  for (let i = 0; i < first.length; i++) {
    // The first coordinate picks the component, and what is left of it is uniform again.
    let v = first[i];
    let chosen = 0;
    while (chosen < components.length - 1 && v >= components[chosen].weight) v -= components[chosen++].weight;
    const { weight, mean, root } = components[chosen];
    const z = quantile(quantiles[0], Math.min(v / weight, 1));
    first[i] = mean[0] + root[0][0] * z;
    if (second) second[i] = mean[1] + root[1][0] * z + root[1][1] * quantile(quantiles[1], second[i]);
  }
  return points;
}

/**
 * Return nodes in a box with weights in proportion to their probability, for integrating over the box. Each coordinate
 * is placed in turn, given the one before.
 * @param {Law} law
 * @param {Box} box
 * @param {Points} grid evenly spread in the unit cube
 */
export function nodesIn({ quantiles, components }, box, grid) {
  const n = grid[0].length;
  const points = grid.map(() => new Float64Array(n * components.length));
  const weights = new Float64Array(n * components.length);
  components.forEach(({ weight, mean, root }, which) => {
    for (let i = 0; i < n; i++) {
      let [mass, z] = [weight, 0];
      for (let axis = 0; axis < grid.length; axis++) {
        const centre = mean[axis] + (axis ? root[1][0] * z : 0);
        const low = massBelow(quantiles[axis], (box[axis][0] - centre) / root[axis][axis]);
        const high = massBelow(quantiles[axis], (box[axis][1] - centre) / root[axis][axis]);
        z = quantile(quantiles[axis], low + grid[axis][i] * (high - low));
        points[axis][which * n + i] = centre + root[axis][axis] * z;
        mass *= high - low;
      }
      weights[which * n + i] = mass;
    }
  });
  return { points, weights };
}

/**
 * Return η of a mixture of Gaussians at each point: the positive components' share of the density.
 * @param {Law} law
 * @param {Points} points
 */
export function posterior({ components }, [first, second]) {
  const logs = new Float64Array(components.length);
  const scales = components.map(({ weight, root }) => Math.log(weight / root[0][0] / (second ? root[1][1] : 1)));
  return first.map((x1, i) => {
    let [largest, positive, total] = [-Infinity, 0, 0];
    for (let c = 0; c < logs.length; c++) {
      const { mean, root } = components[c];
      const z1 = (x1 - mean[0]) / root[0][0];
      const z2 = second ? (second[i] - mean[1] - root[1][0] * z1) / root[1][1] : 0;
      logs[c] = scales[c] - (z1 * z1 + z2 * z2) / 2;
      largest = Math.max(largest, logs[c]);
    }
    for (let c = 0; c < logs.length; c++) {
      const density = Math.exp(logs[c] - largest);
      total += density;
      if (components[c].positive) positive += density;
    }
    return positive / total;
  });
}

/**
 * Return the points as a partition of the unit cube sees them: an unbounded coordinate x becomes ½ + arctan(x)/π.
 * @param {Law} law
 * @param {Points} points
 */
export function inCube({ bounded }, points) {
  return points.map((row, axis) => (bounded[axis] ? row : row.map((x) => 0.5 + Math.atan(x) / Math.PI)));
}

/**
 * Return the coordinate of X that lies at u in the unit cube. It is the inverse of `inCube`.
 * @param {Law} law
 * @param {number} axis
 * @param {number} u a place in the cube
 */
export function fromCube({ bounded }, axis, u) {
  if (bounded[axis]) return u;
  return u === 0 ? -Infinity : u === 1 ? Infinity : Math.tan(Math.PI * (u - 0.5));
}
