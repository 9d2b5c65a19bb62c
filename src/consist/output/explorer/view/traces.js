/** The curves that Play has measured. */

import { average, estimate, FEWEST } from "../model/estimate.js";
import { cost } from "../model/replicate.js";

/** @import {Replicate} from "../model/replicate.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {State} from "./state.js" */

/** @typedef {NonNullable<ReturnType<typeof summarise>>} Summary */
/** @typedef {{setting: Setting, wanted: number, replicates: Replicate[], summary: Summary | null}} Stage One m. */
/** @typedef {{key: string, state: State, style: number, stages: Stage[], omitted: number[]}} Trace */

const BUDGET = 6e8; // for one m, in the units of `cost`
const MOST = 500;

/**
 * At least as many replicates as `consist simulate` takes, and more where they are cheap. The number is fixed
 * beforehand, since stopping when the values look calm would bias them.
 * @param {Setting} setting
 */
export function replicatesFor(setting) {
  const fewest = setting.rule === "random_tree" || (setting.rule === "random_forest" && setting.trees < 5) ? 128 : 32;
  return Math.min(Math.max(Math.floor(BUDGET / cost(setting)), fewest), MOST);
}

/**
 * @param {Replicate[]} replicates
 * @param {number} bayes
 */
export function summarise(replicates, bayes) {
  if (replicates.length < FEWEST) return null;
  /** @param {Exclude<keyof Replicate, "counts">} name */
  const column = (name) => replicates.map((replicate) => replicate[name]);
  const worst = Math.max(1 - 2 * bayes, 0); // no rule's excess is larger
  const counts = Int32Array.from(replicates.flatMap((replicate) => replicate.counts)).sort();
  const [low, median, high] = [0.1, 0.5, 0.9].map((share) => counts[Math.floor(share * counts.length)]);
  return {
    excess: estimate(column("excess"), worst, average(column("voteVariance"))),
    treeExcess: estimate(column("treeExcess"), worst, 0),
    diameter: estimate(column("diameter"), Infinity, 0),
    count: { low, median, high },
  };
}
