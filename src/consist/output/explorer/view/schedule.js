/** From the state's formulas to the numbers of one m, and what they imply as m → ∞. */

import { bind, count } from "../model/evaluate.js";
import { Mistake } from "../model/mistake.js";
import { parseEta, parseSchedule } from "../model/parse.js";
import { CONSTANT, exceeds, orderOf } from "../model/order.js";
import { lawOf, CONTENT, problemById } from "./content.js";

/** @import {Problem} from "../model/problem.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {State} from "./state.js" */

/** @typedef {ReturnType<typeof scheduleOf>} Schedule */

/**
 * The key of the state that says how fine the rule is.
 * @param {State} state
 */
export function sizeKey({ rule, bins }) {
  return rule === "knn" ? "neighbors" : rule === "partition" && bins ? "bins" : "k";
}

/**
 * @param {State} state
 * @returns {Problem}
 */
export function problemOf({ problem, eta }) {
  const { d, eta: own } = problemById(problem);
  return { d, law: lawOf(problem), eta: eta.trim() || own ? parseEta(eta, d, CONTENT.grammar) : null };
}

/** @param {State} state */
export function scheduleOf(state) {
  const { rule, seed } = state;
  const { d } = problemById(state.problem);
  const key = sizeKey(state);
  const tree = parseSchedule(state[key], d, CONTENT.grammar);
  if (typeof tree === "number" && tree < 0) throw new Mistake("explorer.negative");
  const trees = rule === "random_forest" ? state.trees : 1;
  const bootstrap = state.bootstrap && rule.startsWith("random");
  const exponent = exponentOf(tree);
  /** @param {number} m */
  const largest = (m) => {
    if (key === "neighbors") return m;
    return key === "bins"
      ? root(CONTENT.limits.cuts + 1, d)
      : Math.min(CONTENT.limits.cuts, Math.floor(CONTENT.limits.forestCuts / trees));
  };

  /**
   * The count at m, held to the page's limit.
   * @param {number} m
   */
  const at = (m) => {
    const value = Number(bind(tree, { m }));
    if (Number.isNaN(value)) throw new Mistake("explorer.no_count", { m });
    const wanted = key === "k" && state.k.trim() === "0" ? 0 : count(value);
    return { value: Math.min(wanted, largest(m)), capped: wanted > largest(m) };
  };

  /** @type {(problem: Problem, m: number) => Setting} */
  const setting = (problem, m) => {
    const size = rule === "partition" && key === "k" ? root(at(m).value + 1, d) : at(m).value;
    return { problem, rule, m, size, trees, bootstrap, seed };
  };

  // Whether the count grows, and whether it grows more slowly than m.
  const order = typeof tree === "number" ? CONSTANT : orderOf(tree);
  const grows = order && exceeds(order, CONSTANT);
  const slowly = order && exceeds([1 / (key === "bins" ? d : 1), 0], order);
  return { key, fixed: typeof tree === "number", exponent, grows, slowly, largest, at, setting };
}

/**
 * The a of m^a, with 0 for a constant and null for any other formula.
 * @param {import("../model/evaluate.js").Tree} tree
 */
function exponentOf(tree) {
  if (typeof tree !== "object") return tree === "m" ? 1 : 0;
  const [base, power] = tree.operands;
  if (base !== "m") return null;
  return tree.operation === "sqrt" ? 0.5 : tree.operation === "^" && typeof power === "number" ? power : null;
}

/** @type {(n: number, d: number) => number} The largest r with r^d ≤ n. */
const root = (n, d) => (d === 1 ? n : Math.floor(Math.sqrt(n)));
