/** The state in the address after #, and in the browser's history. The address takes whatever the fields take. */

import { CONTENT, dimensionOf, problemById } from "./content.js";
import {
  applies,
  choosingCurve,
  choosingDimension,
  choosingProblem,
  curveIndex,
  FIGURES,
  keysOf,
  RULES,
  SEEDS,
  sizeKey,
  START,
} from "./state.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {State} from "./state.js" */

/** @typedef {{choices: string, read: (text: string) => unknown}} Reader `read` is undefined for a bad value. */
/** @typedef {"entry" | "now" | "soon"} Recording As a new entry of the history, or in place of the present one. */

const DELAY = 300; // ms; Safari lets the address change only 100 times in 30 s
const OWN_ENTRY = "consist"; // marks the entries that the page has made, and may overwrite
/** @type {Map<string, string>} Other words for a key or a value. */
const SYNONYMS = new Map(
  Object.entries({
    neighbors: ["neighbours"],
    trees: ["n_trees"],
    eta: ["η"],
    partition: ["histogram"],
    random_tree: ["tree"],
    random_forest: ["forest"],
    ring: ["disc"],
    squares: ["checkerboard"],
    true: ["yes", "on"],
    false: ["no", "off"],
  }).flatMap(([word, others]) => others.map((other) => [other, word])),
);

/**
 * Return a word of the address in the page's own spelling.
 * @param {string} word
 */
const standard = (word) => SYNONYMS.get(word.trim().toLowerCase()) ?? word.trim().toLowerCase();

/**
 * Return the reader of a value that is one of these words.
 * @type {(words: string[]) => Reader}
 */
const oneOf = (words) => ({ choices: words.join(", "), read: (text) => words.find((word) => word === standard(text)) });

/**
 * Return the reader of a number between two ends, which `fits` may have to accept too.
 * @type {(low: number, high: number, fits?: (value: number) => boolean) => Reader}
 */
const between = (low, high, fits = Number.isInteger) => ({
  choices: `${low} … ${high}`,
  read: (text) => [Number(text.trim() || NaN)].find((value) => low <= value && value <= high && fits(value)),
});

/** @type {Reader} The text of a field is taken as it is, and a mistake in it is shown at the field. */
const FIELD = { choices: "", read: (text) => text };
const FLAGS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

/** @type {Map<string, Reader>} */
const READERS = new Map(
  Object.entries({
    problem: oneOf(CONTENT.problems.map(({ id }) => id)),
    d: between(1, 2),
    eta: FIELD,
    rule: oneOf(RULES),
    m: FIELD,
    k: FIELD,
    bins: { choices: "", read: (text) => text || null }, // with nothing after it, k is used
    neighbors: FIELD,
    trees: FIELD,
    bootstrap: { choices: "true, false", read: (text) => FLAGS.get(standard(text)) },
    seed: between(0, SEEDS - 1),
    x1: between(0, 1, Number.isFinite),
    x2: between(0, 1, Number.isFinite),
    zoom: oneOf(FIGURES),
    lang: oneOf(["en", "zh"]),
    ...(CONTENT.curves.length ? { curve: between(1, CONTENT.curves.length) } : {}),
  }),
);

/**
 * Return the address of a state. It names only what is in use and differs from the start.
 * @param {State} state
 */
export function toAddress(state) {
  const curve = curveIndex(state);
  const ambiguous = curve !== curveIndex({ ...state, curve: START.curve });
  const bins = state.bins === "" ? " " : state.bins; // an empty field, and not the choice of k
  const values = { ...state, bins, curve: ambiguous ? curve + 1 : START.curve };
  const usual = { ...START, rule: state.rule, eta: problemById(state.problem).eta };
  // Naming k or bins is what chooses between the two, even if the value is the usual one.
  const named = [
    ...(state.rule === START.rule ? [] : ["rule"]),
    ...(sizeKey(state) === sizeKey(usual) ? [] : [sizeKey(state)]),
  ];
  const keys = keysOf(START).filter(
    (key) => applies(state, key) && (values[key] !== usual[key] || named.includes(key)),
  );
  const address = keys.map((key) => `${key}=${encodeURIComponent(String(values[key]))}`).join("&");
  return `#${address.replace(/%(2C|2F|5E)/g, decodeURIComponent)}`; // , / and ^ can stand as they are
}

/**
 * Return the values that an address gives, with a note on each part of it that cannot be read.
 * @param {string} address
 */
function valuesIn(address) {
  /** @type {Partial<State> & {d?: number}} */
  const given = {};
  /** @type {Note[]} */
  const notes = [];
  // In a formula, + is no space.
  for (const [typed, text] of new URLSearchParams(address.slice(1).replaceAll("+", "%2B"))) {
    const key = standard(typed);
    const reader = READERS.get(key);
    const value = reader?.read(text);
    const values = { key: typed, text, choices: reader?.choices ?? [...READERS.keys()].join(", ") };
    if (!reader) notes.push({ code: "explorer.address_key", values });
    else if (value === undefined) notes.push({ code: "explorer.address_value", values });
    else if (key in given) notes.push({ code: "explorer.address_twice", values });
    else Object.assign(given, { [key]: value });
  }
  return { given, notes };
}

/**
 * Return the state that an address describes, with a note on each part of it that was not used. Whatever the address
 * lacks is as it is at the start.
 * @param {string} address
 */
export function fromAddress(address) {
  const { given, notes } = valuesIn(address);
  const { d, curve, ...rest } = given;
  /** @type {Partial<State>} */
  const own = rest;
  const base = { ...START, ...(curve && choosingCurve(curve - 1)), ...(own.problem && choosingProblem(own.problem)) };
  // The page calls the number of neighbours k too.
  if ((own.rule ?? base.rule) === "knn" && own.k !== undefined && own.neighbors === undefined) {
    own.neighbors = own.k;
    delete own.k;
  }
  const inDimension = d && !own.problem ? choosingDimension(base, d) : {};
  /** @type {State} */
  const state = { ...base, ...inDimension, ...(own.k !== undefined && { bins: null }), ...own };
  const unused = [
    ...keysOf(own).filter((key) => own[key] !== null && !applies(state, key)),
    ...(d && d !== dimensionOf(state.problem) ? ["d"] : []),
  ];
  return { state, notes: [...notes, ...unused.map((key) => ({ code: "explorer.address_unused", values: { key } }))] };
}

/** Keeps the address up with the state, without overwriting a bookmark or an address that was typed. */
export class AddressBar {
  /**
   * Call `arrived` whenever the reader goes back or forward, or edits the address.
   * @param {() => void} arrived
   */
  constructor(arrived) {
    /** @type {string | null} An address that is still to be written. */
    this.pending = null;
    this.timer = 0;
    addEventListener("hashchange", () => {
      this.pending = null;
      arrived();
    });
  }

  /**
   * Put a state into the address.
   * @param {State} state
   * @param {Recording} how
   */
  record(state, how) {
    if (how === "entry") this.write(false);
    this.pending = toAddress(state);
    clearTimeout(this.timer);
    if (how === "soon") this.timer = setTimeout(() => this.write(false), DELAY);
    else this.write(how === "entry");
  }

  /**
   * Write the pending address, if there is one. A browser ignores or refuses changes that come too fast, so such a
   * change is tried again.
   * @param {boolean} asNewEntry
   */
  write(asNewEntry) {
    const address = this.pending;
    this.pending = null;
    if (address === null || address === (location.hash || "#")) return;
    try {
      if (asNewEntry || history.state !== OWN_ENTRY) history.pushState(OWN_ENTRY, "", address);
      else history.replaceState(OWN_ENTRY, "", address);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
    }
    if (address === (location.hash || "#")) return;
    this.pending = address;
    this.timer = setTimeout(() => this.write(asNewEntry), DELAY);
  }
}
