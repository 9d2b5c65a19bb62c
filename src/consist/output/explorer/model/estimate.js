/** The mean of replicates with its 95% interval, by the same rules as `consist simulate` (docs/statistics.md). */

/**
 * @typedef {object} Estimate
 * @property {number} mean
 * @property {number} error the standard error
 * @property {number} low
 * @property {number} high
 * @property {"" | "zero" | "widened" | "skewed" | "equal"} doubt why the interval is not an ordinary one
 */

export const FEWEST_REPLICATES = 16; // with fewer, their spread is itself too uncertain
const TAIL = 0.025; // the probability beyond each end of an interval
const NORMAL_POINT = 1.959963984540054; // which a standard normal exceeds with that probability

/**
 * Return the mean of the values.
 * @param {number[]} values
 */
export const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * Return the mean, its standard error, and the union of Student's 95% interval and Hall's, whose cubic transform takes
 * out the skew. If every value is 0, the upper end is the binomial bound on a rare worst case.
 * @param {number[]} values at least FEWEST_REPLICATES, none negative
 * @param {number} worst no value can be larger
 * @param {number} variance that theory says the values have, whether or not these show it
 * @returns {Estimate}
 */
export function estimate(values, worst, variance) {
  const n = values.length;
  const equal = values.every((value) => value === values[0]);
  const mean = equal ? values[0] : average(values);
  if (mean === 0) return { mean, error: 0, low: 0, high: worst * (1 - TAIL ** (1 / n)), doubt: "zero" };

  const sd = Math.sqrt((average(values.map((value) => (value - mean) ** 2)) * n) / (n - 1));
  const skew = sd ? (average(values.map((value) => ((value - mean) / sd) ** 3)) * n * n) / ((n - 1) * (n - 2)) : 0;
  const widened = variance > 2 * sd ** 2;
  const unit = Math.sqrt((sd ** 2 + (widened ? variance : 0)) / n);
  const t = student(n - 1);
  const a = skew / (6 * Math.sqrt(n));
  /**
   * Return the quantile of the studentised mean that Hall's transform maps to q.
   * @param {number} q
   */
  const hall = (q) => (Math.abs(a) > 1e-9 ? (Math.cbrt(1 + 6 * a * (q - a)) - 1) / (2 * a) : q);
  return {
    mean,
    error: sd / Math.sqrt(n),
    low: Math.max(mean - Math.max(t, hall(t)) * unit, 0),
    high: Math.max(Math.min(mean - Math.min(-t, hall(-t)) * unit, worst), mean),
    doubt: widened ? "widened" : 4 * skew ** 2 > n ? "skewed" : equal ? "equal" : "",
  };
}

/**
 * Return Student's 97.5% point, by its series in 1/freedom. It is within 10⁻⁴ from 15 degrees of freedom on.
 * @param {number} freedom
 */
function student(freedom) {
  const z = NORMAL_POINT;
  const first = (z ** 3 + z) / 4;
  const second = (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96;
  const third = (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384;
  return z + first / freedom + second / freedom ** 2 + third / freedom ** 3;
}
