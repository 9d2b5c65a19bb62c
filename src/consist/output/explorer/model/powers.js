/**
 * Find a power that is probably mistyped: m^2/3 is (m^2)/3, but whoever types it mostly means m^(2/3).
 * The criterion is that of consist.formula.powers, and a test compares the two.
 */

/** @import {Tree} from "./evaluate.js" */

const SMALLEST_EXPONENT = 1 / 20; // a smaller fraction, as in m^2/1000, is taken for a quotient
const LARGEST_NUMERATOR = 50_000;

/**
 * Return true if the formula contains this variable.
 * @type {(tree: Tree, name: string) => boolean}
 */
const contains = (tree, name) =>
  typeof tree === "object" ? tree.operands.some((operand) => contains(operand, name)) : tree === name;

/**
 * Return true if base^above/below looks like a fractional power of m. It does with 2/3 or 1/d, but not with 0.5/2,
 * 2/2, 2/1000 or 2/log(m).
 * @type {(base: Tree, above: Tree, below: Tree) => boolean}
 */
export function looksLikePower(base, above, below) {
  if (!contains(base, "m") || contains(below, "m")) return false;
  if (typeof above === "object" && above.operation === "neg") above = above.operands[0];
  if (typeof above === "string") return above === "d" || contains(below, "d");
  if (typeof above !== "number" || !Number.isInteger(above)) return false;
  if (above === 1 || typeof below !== "number") return true;
  const fraction = Number.isInteger(below) && below > 1 && above % below !== 0;
  return fraction && above / below >= SMALLEST_EXPONENT && above < LARGEST_NUMERATOR;
}
