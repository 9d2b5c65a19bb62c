/** The curves that Play measures: what tells one from another, their names, and the summary at each m. */

import { average, estimate, FEWEST_REPLICATES } from "../model/estimate.js";
import { cost } from "../model/replicate.js";
import { CONTENT, problemById } from "./content.js";
import { applies, curveIndex, hasTrees, sizeKey, START } from "./state.js";
import { say } from "./words.js";

/** @import {Problem} from "../model/problem.js" */
/** @import {Replicate} from "../model/replicate.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {Reading} from "./reading.js" */
/** @import {State} from "./state.js" */

/** @typedef {NonNullable<ReturnType<typeof summarise>>} Summary */
/** @typedef {{m: number, wanted: number, done: number, summary: Summary | null}} CurvePoint With its replicates. */
/** @typedef {NonNullable<ReturnType<typeof describe>>} Description */
/**
 * @typedef {object} Measurements
 * @property {number} style its place among the colours and markers
 * @property {CurvePoint[]} points
 * @property {number[]} omitted the values of m at which the page cannot take its count
 */
/** @typedef {Description & Measurements} Curve It is plain data, so that it can be stored. */

const BUDGET = 6e8; // for one m, in the units of `cost`: about 0.6 s
// The least numbers of replicates are those of `consist simulate`. The excess of a few trees varies more.
const [FEWEST, FEWEST_FOR_FEW_TREES, FEW_TREES, MOST] = [32, 128, 4, 500];
const COUNT_QUANTILES = [0.1, 0.5, 0.9];

/**
 * Return a text that is the same for two problems just if they have the same law and η, however η was spelt.
 * @type {(state: State, problem: Problem) => string}
 */
export function problemKey(state, { eta }) {
  const { law, law_name } = problemById(state.problem);
  return JSON.stringify([eta, law_name.en, law.components]);
}

/**
 * Return the curve that Play would measure in this state, or null while a field has a mistake.
 * @param {State} state
 * @param {Reading} reading
 */
export function describe(state, { setting, schedule }) {
  if (!setting || !schedule) return null;
  const { rule, trees, bootstrap, seed } = setting;
  const ofConfig = CONTENT.curves[curveIndex(state)];
  const { label, detail, sizes } = ofConfig ?? { label: "", detail: "", sizes: problemById(state.problem).sizes };
  const problem = problemKey(state, setting.problem);
  const key = JSON.stringify([problem, rule, schedule.key, schedule.tree, trees, bootstrap, sizes, label, detail]);
  const { grows, slowerThanM } = schedule;
  return { key, problem, seed, state, label, detail, sizes, trees, grows, slowerThanM };
}

/**
 * Return the name of a curve: the label that its config gives it, or else its rule with its settings.
 * @param {{state: State, label: string, detail: string}} curve
 */
export function curveName({ state, label, detail }) {
  if (label) return label;
  const key = sizeKey(state);
  const parts = [
    applies(state, "trees") ? say("explorer.forest_of", { n: state.trees.trim() }) : say(`explorer.${state.rule}`),
    `${sizeSymbol(state)} = ${state[key]?.trim()}`,
    state.bootstrap && hasTrees(state.rule) ? say("explorer.with_bootstrap") : "",
    detail,
  ];
  return parts.filter(Boolean).join(say("explorer.comma_between"));
}

/**
 * Return the name of the config's curve at this place in the list.
 * @param {number} index
 */
export function configCurveName(index) {
  const curve = CONTENT.curves[index];
  return curveName({ ...curve, state: { ...START, ...curve.state } });
}

/**
 * Return the symbol for the rule's cuts, bins or neighbours.
 * @param {State} state
 */
export const sizeSymbol = (state) => (sizeKey(state) === "bins" ? say("explorer.symbol_bins") : "k");

/**
 * Return the number of replicates at one m, which is larger where they are cheap. It is fixed beforehand, since
 * stopping when the values look steady would bias their mean.
 * @param {Setting} setting
 */
export function replicatesFor(setting) {
  const fewest = hasTrees(setting.rule) && setting.trees <= FEW_TREES ? FEWEST_FOR_FEW_TREES : FEWEST;
  return Math.min(Math.max(Math.floor(BUDGET / cost(setting)), fewest), MOST);
}

/**
 * Return the estimates and the quantiles of N(X) that the plots show, or null if the replicates are still too few.
 * @param {Replicate[]} replicates
 * @param {number} bayes the Bayes risk
 */
export function summarise(replicates, bayes) {
  if (replicates.length < FEWEST_REPLICATES) return null;
  /**
   * Return one measurement of every replicate.
   * @param {Exclude<keyof Replicate, "counts">} name
   */
  const column = (name) => replicates.map((replicate) => replicate[name]);
  const worst = Math.max(1 - 2 * bayes, 0); // no rule's excess is larger
  const counts = Int32Array.from(replicates.flatMap((replicate) => replicate.counts)).sort();
  const [low, median, high] = COUNT_QUANTILES.map((level) => counts[Math.floor(level * counts.length)]);
  return {
    excess: estimate(column("excess"), worst, average(column("voteVariance"))),
    treeExcess: estimate(column("treeExcess"), worst, 0),
    diameter: estimate(column("diameter"), Infinity, 0),
    count: { low, median, high },
  };
}
