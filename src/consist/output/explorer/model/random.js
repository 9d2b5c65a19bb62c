/** Seeded random numbers. A stream depends on its coordinates alone, so an address always gives the same page. */

/** @typedef {() => number} Random A uniform number strictly between 0 and 1. */

export const PURPOSE = { sample: 1, tree: 2, bootstrap: 3, test: 4 };
const MIXING_ROUNDS = 16; // numbers thrown away after each coordinate, so that neighbouring seeds are unrelated

/**
 * Return the stream of random numbers that these coordinates name, from Doty-Humphrey's sfc32 generator.
 * @param {number[]} coordinates whole numbers below 2³²
 * @returns {Random}
 */
export function stream(...coordinates) {
  const state = Int32Array.of(0x243f6a88, 0x13198a2e, 0x299f31d0, 1);
  /** Return the next number of the stream. */
  const next = () => {
    const bits = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + bits;
    return ((bits >>> 0) + 0.5) / 2 ** 32;
  };
  for (const coordinate of coordinates) {
    state[0] ^= coordinate;
    for (let i = 0; i < MIXING_ROUNDS; i++) next();
  }
  return next;
}

/**
 * Return one uniform point in each of about `n` equal boxes of the unit cube. A mean over them is unbiased.
 * @param {number} d 1 or 2
 * @param {number} n
 * @param {Random} random
 */
export function stratified(d, n, random) {
  const side = Math.round(n ** (1 / d));
  const points = Array.from({ length: d }, () => new Float64Array(side ** d));
  for (let i = 0; i < points[0].length; i++) {
    points[0][i] = ((i % side) + random()) / side;
    if (d === 2) points[1][i] = (Math.floor(i / side) + random()) / side;
  }
  return points;
}
