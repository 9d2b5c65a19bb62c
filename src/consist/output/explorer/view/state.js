/** Everything that the reader can set, and its place in the address. */

import { CONTENT, problemById } from "./content.js";

/** @import {Rule} from "../model/rules.js" */

/**
 * @typedef {object} State
 * @property {string} lang
 * @property {string} problem the id of a problem in the menu, which gives d and the law of X
 * @property {string} eta
 * @property {Rule} rule
 * @property {number} m
 * @property {string} k this and the next two are formulas of m
 * @property {string} bins if not empty, it stands in for a histogram's k
 * @property {string} neighbors
 * @property {number} trees
 * @property {boolean} bootstrap
 * @property {number} seed
 * @property {number} x1 the point x, as fractions of the picture
 * @property {number} x2
 * @property {string} zoom the enlarged figure, if any
 */

/** @type {Rule[]} */
export const RULES = ["partition", "random_tree", "random_forest", "knn"];
export const FIGURES = ["truth", "rule", "error", "excess", "diameter", "count"];

/** @param {string} problem */
export const choosing = (problem) => ({ problem, eta: problemById(problem).eta });

/** @type {State} */
export const START = {
  lang: CONTENT.lang,
  ...choosing(CONTENT.problems[0].id),
  rule: "partition",
  m: 500,
  k: "m^0.7",
  bins: "",
  neighbors: "m^0.5",
  trees: 25,
  bootstrap: false,
  seed: CONTENT.seed,
  x1: 0.56,
  x2: 0.44,
  zoom: "",
  ...CONTENT.curves[0]?.state,
};

/** @type {(low: number, high: number) => (value: number) => boolean} */
const between = (low, high) => (value) => Number.isInteger(value) && low <= value && value <= high;

/** @type {{[Key in keyof State]?: (value: State[Key]) => boolean}} A formula is checked when it is used. */
const VALID = {
  lang: (lang) => lang === "en" || lang === "zh",
  problem: (id) => problemById(id).id === id,
  rule: (rule) => RULES.includes(rule),
  m: between(1, CONTENT.limits.m),
  trees: between(1, CONTENT.limits.trees),
  seed: between(0, 2 ** 32 - 1),
  x1: (x) => x >= 0 && x <= 1,
  x2: (x) => x >= 0 && x <= 1,
  zoom: (name) => FIGURES.includes(name),
};

/** @param {Partial<State>} state */
const keysOf = (state) => /** @type {(keyof State)[]} */ (Object.keys(state));

/**
 * @param {State} state
 * @param {Partial<State>} part
 */
export const agrees = (state, part) => keysOf(part).every((key) => state[key] === part[key]);

/** @param {State} state */
export function toAddress(state) {
  const usual = { ...START, eta: problemById(state.problem).eta };
  const changed = keysOf(state).filter((key) => state[key] !== usual[key]);
  return `#${changed.map((key) => `${key}=${encodeURIComponent(state[key])}`).join("&")}`;
}

/**
 * Whatever the address lacks, or has wrong, is as it is at the start.
 * @param {string} address
 * @returns {State}
 */
export function fromAddress(address) {
  const given = new URLSearchParams(address.slice(1).replaceAll("+", "%2B")); // in a formula it is no space
  /** @type {Partial<State>} */
  const read = {};
  for (const key of keysOf(START)) {
    const text = given.get(key);
    const value =
      typeof START[key] === "string" ? text : typeof START[key] === "number" ? Number(text) : text === "true";
    if (text !== null && (VALID[key]?.(/** @type {never} */ (value)) ?? true)) Object.assign(read, { [key]: value });
  }
  return { ...START, ...choosing(read.problem ?? START.problem), ...read };
}
