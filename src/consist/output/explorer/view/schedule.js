/** A schedule is the formula in m for a rule's cuts, bins or neighbours. This gives its count at each m, and its limit. */

import { bind, count } from "../model/evaluate.js";
import { Mistake } from "../model/mistake.js";
import { CONSTANT, exceeds, orderOf } from "../model/order.js";
import { doubtfulPowers, parseSchedule } from "../model/parse.js";
import { CONTENT, dimensionOf } from "./content.js";
import { hasTrees, sizeKey } from "./state.js";

/** @import {Tree} from "../model/evaluate.js" */
/** @import {Problem} from "../model/problem.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {State} from "./state.js" */

/** @typedef {ReturnType<typeof scheduleOf>} Schedule */

/**
 * Return a formula without the commas of 10,000. Where it has brackets, a comma may part two arguments, and stays.
 * @param {string} text
 */
export const withoutThousands = (text) =>
  /[(（]/.test(text) ? text : text.replace(/(\p{Nd})[,，](?=\p{Nd}{3}(?!\p{Nd}))/gu, "$1");

/**
 * Return the schedule of the state's rule, or throw the mistake in its formula.
 * @param {State} state
 * @param {number} trees 1 unless the rule is a forest
 */
export function scheduleOf(state, trees) {
  const { rule, seed } = state;
  const { limits, grammar } = CONTENT;
  const d = dimensionOf(state.problem);
  const key = sizeKey(state);
  const text = withoutThousands(state[key] ?? "");
  const tree = parseSchedule(text, d, grammar);
  const least = key === "k" ? 0 : 1;
  // A positive fraction is rounded to 1, as in a config.
  if (typeof tree === "number" && tree <= 0 && tree < least) throw new Mistake("explorer.too_few", { least });

  /**
   * Return the largest count that the page takes at m.
   * @param {number} m
   */
  const largest = (m) => {
    if (key === "neighbors") return m;
    return key === "bins" ? root(limits.cuts + 1, d) : Math.min(limits.cuts, Math.floor(limits.forestCuts / trees));
  };

  /**
   * Return the count at m, and whether it had to be held at the page's limit. Only the number 0 means no cut.
   * @param {number} m
   */
  const at = (m) => {
    const value = Number(bind(tree, { m }));
    if (Number.isNaN(value)) throw new Mistake("explorer.no_count", { m });
    const wanted = tree === 0 ? 0 : count(value);
    return { value: Math.min(wanted, largest(m)), capped: wanted > largest(m) };
  };

  /**
   * Return all that a worker needs to fit the rule to m points of a problem.
   * @type {(problem: Problem, m: number) => Setting}
   */
  const setting = (problem, m) => {
    const size = rule === "partition" && key === "k" ? root(at(m).value + 1, d) : at(m).value;
    return { problem, rule, m, size, trees, bootstrap: state.bootstrap && hasTrees(rule), seed };
  };

  const order = typeof tree === "number" ? CONSTANT : orderOf(tree);
  return {
    key,
    tree,
    least,
    largest,
    at,
    setting,
    exponent: exponentOf(tree),
    doubts: doubtfulPowers(text, grammar),
    /** Whether the count tends to ∞. This and the next are null if the form of the formula does not tell. */
    grows: order && exceeds(order, CONSTANT),
    /** Whether k/m tends to 0, or the number of a grid's cells over m. */
    slowerThanM: order && exceeds([1 / (key === "bins" ? d : 1), 0], order),
  };
}

/**
 * Return the a of a formula that is m^a, and null for any other.
 * @param {Tree} tree
 */
function exponentOf(tree) {
  if (typeof tree !== "object") return tree === "m" ? 1 : null;
  const [base, power] = tree.operands;
  if (base !== "m") return null;
  return tree.operation === "sqrt" ? 0.5 : tree.operation === "^" && typeof power === "number" ? power : null;
}

/**
 * Return the largest whole r with r^d ≤ n.
 * @type {(n: number, d: number) => number}
 */
const root = (n, d) => (d === 1 ? n : Math.floor(Math.sqrt(n)));
