/** The order of growth of a formula in m, where it can be read off the form of the formula. */

/** @import {Tree} from "./evaluate.js" */

/** @typedef {[number, number]} Order The a and b of c·mᵃ·(log m)ᵇ, with c > 0. */

/** @type {Order} */
export const CONSTANT = [0, 0];
const ROUNDING = 1e-12; // (m^(1/3))^3 is m

/**
 * Return true if the ratio of the first order to the second tends to ∞.
 * @type {(first: Order, second: Order) => boolean}
 */
export const exceeds = ([a, b], [c, e]) => (Math.abs(a - c) > ROUNDING ? a > c : b - e > ROUNDING);

/**
 * Return the order of growth of a formula as m → ∞.
 * @param {Tree} tree
 * @returns {Order | null} null if it is not known
 */
export function orderOf(tree) {
  if (typeof tree !== "object") return typeof tree === "string" ? [1, 0] : tree > 0 ? CONSTANT : null;
  const { operation, operands } = tree;
  const [first, second] = operands.map(orderOf);
  if (!first) return null;
  const power = operation === "sqrt" ? 0.5 : operation === "^" ? operands[1] : null;
  if (typeof power === "number") return [power * first[0], power * first[1]];
  if (["floor", "ceil"].includes(operation)) return exceeds(first, CONSTANT) ? first : null;
  if (["log", "log2", "log10"].includes(operation)) return first[0] > ROUNDING ? [0, 1] : null;
  if (!second) return null;
  if (operation === "*") return [first[0] + second[0], first[1] + second[1]];
  if (operation === "/") return [first[0] - second[0], first[1] - second[1]];
  if (operation === "+" || operation === "maximum") return exceeds(first, second) ? first : second;
  if (operation === "minimum") return exceeds(first, second) ? second : first;
  return operation === "-" && exceeds(first, second) ? first : null;
}
