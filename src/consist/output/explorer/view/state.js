/**
 * The state: everything that the reader can set. The fields, the address, the figures and a saved picture are all
 * derived from it. A field is held as it was typed, right or wrong, and `reading.js` says what it means.
 */

import { CONTENT, dimensionOf, problemById } from "./content.js";
import { whole } from "./words.js";

/** @import {Rule} from "../model/rules.js" */

/**
 * @typedef {object} State
 * @property {string} lang
 * @property {string} problem the id of a problem in the menu, which gives d and the law of X
 * @property {string} eta the problem's own formula, or one that the reader has typed
 * @property {Rule} rule
 * @property {string} m
 * @property {string} k this and the next two are formulas in m
 * @property {string | null} bins unless it is null, it stands in for a histogram's k
 * @property {string} neighbors
 * @property {string} trees
 * @property {boolean} bootstrap
 * @property {number} seed
 * @property {number} x1 the point x, as fractions of the picture
 * @property {number} x2
 * @property {string} zoom the enlarged figure, if any
 * @property {number} curve the place of the config's curve that was last chosen, since two can have the same settings
 */

/** @type {Rule[]} */
export const RULES = ["partition", "random_tree", "random_forest", "knn"];
export const PICTURES = ["truth", "rule", "error"];
export const PLOTS = ["excess", "diameter", "count"];
export const FIGURES = [...PICTURES, ...PLOTS];
export const SEEDS = 2 ** 32;

/** @type {State} */
export const START = {
  lang: CONTENT.lang,
  ...choosingProblem(CONTENT.problems[0].id),
  rule: "partition",
  m: whole(CONTENT.curves[0]?.sizes[0] ?? 500),
  k: "m^0.7",
  bins: null,
  neighbors: "m^0.5",
  trees: "25",
  bootstrap: false,
  seed: CONTENT.seed,
  x1: 0.56,
  x2: 0.44,
  zoom: "",
  curve: 0,
  ...CONTENT.curves[0]?.state,
};

/**
 * Return the keys of a part of the state.
 * @param {Partial<State>} part
 */
export const keysOf = (part) => /** @type {(keyof State)[]} */ (Object.keys(part));

/**
 * Return true if the state has the settings of the part, in all that its rule uses.
 * @param {State} state
 * @param {Partial<State>} part
 */
export function agrees(state, part) {
  const sameSizeKey = sizeKey(state) === sizeKey({ ...state, ...part });
  return sameSizeKey && keysOf(part).every((key) => state[key] === part[key] || !applies(state, key));
}

/**
 * Return the key of the state that says how fine the rule is: its cuts, bins or neighbours.
 * @param {State} state
 */
export function sizeKey({ rule, bins }) {
  return rule === "knn" ? "neighbors" : rule === "partition" && bins !== null ? "bins" : "k";
}

/**
 * Return true if the rule is made of random trees.
 * @param {Rule} rule
 */
export const hasTrees = (rule) => rule === "random_tree" || rule === "random_forest";

/**
 * Return true unless the key is a parameter that the state's rule does not have.
 * @type {(state: State, key: keyof State) => boolean}
 */
export function applies(state, key) {
  if (key === "k" || key === "bins" || key === "neighbors") return key === sizeKey(state);
  if (key === "trees") return state.rule === "random_forest";
  return key !== "bootstrap" || hasTrees(state.rule);
}

/**
 * Return true if η is the reader's own formula, and not the problem's.
 * @param {State} state
 */
export const etaIsTyped = ({ problem, eta }) => eta.replace(/\s/g, "") !== problemById(problem).eta.replace(/\s/g, "");

/**
 * Return the change that chooses a problem, with its own η.
 * @param {string} problem its id
 */
export function choosingProblem(problem) {
  return { problem, eta: problemById(problem).eta };
}

/**
 * Return the change that goes to the most similar problem in dimension d. A typed η stays.
 * @param {State} state
 * @param {number} d
 */
export function choosingDimension(state, d) {
  const now = problemById(state.problem);
  const candidates = [now, ...CONTENT.problems].filter(({ id }) => dimensionOf(id) === d);
  const sameLaw = candidates.filter(({ law_name }) => law_name.en === now.law_name.en);
  const next = sameLaw.find(({ eta }) => eta === now.eta) ?? sameLaw[0] ?? candidates[0];
  return { problem: next.id, eta: etaIsTyped(state) ? state.eta : next.eta };
}

/**
 * Return the change that shows a curve of the config, at any m.
 * @param {number} curve its place in the list
 * @returns {Partial<State>}
 */
export const choosingCurve = (curve) => ({ ...CONTENT.curves[curve].state, curve });

/**
 * Return the place of the config's curve that the state shows, or −1 if it shows none.
 * @param {State} state
 */
export function curveIndex(state) {
  const shown = CONTENT.curves.map((curve) => agrees(state, curve.state));
  return shown[state.curve] ? state.curve : shown.indexOf(true);
}
