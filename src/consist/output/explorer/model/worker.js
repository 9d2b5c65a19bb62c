/** The entry of the workers, which do all the computing so that the page never waits. */

import { background } from "./background.js";
import { noteOf } from "./mistake.js";
import { picture } from "./picture.js";
import { probe } from "./probe.js";
import { bayesRisk } from "./problem.js";
import { replicate } from "./replicate.js";
import { fit } from "./rules.js";

/** @import {Setting} from "./rules.js" */

/** @typedef {typeof JOBS} Jobs */

const REPORT_INTERVAL = 200; // ms between two reports of progress

/**
 * Return a function that does what `compute` does, but keeps its last result.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
function remembering(compute) {
  /** @type {{key: string, result: Result} | null} */
  let last = null;
  return (...values) => {
    const key = JSON.stringify(values);
    if (last?.key !== key) {
      last = null; // so that two large forests are never held at once
      last = { key, result: compute(...values) };
    }
    return last.result;
  };
}

const backgroundOf = remembering(background);
const bayesRiskOf = remembering(bayesRisk);
const fitOf = remembering((/** @type {Setting} */ setting) => {
  let told = performance.now();
  return fit(setting, [], (done) => {
    if (performance.now() < told + REPORT_INTERVAL) return;
    told = performance.now();
    postMessage({ done });
  });
});

const JOBS = {
  /**
   * Return the picture of one sample, and what the rule does at x.
   * @param {{setting: Setting, x: number[], side: number | null}} request with no side, only x has moved
   */
  view({ setting, x, side }) {
    const behind = side === null ? null : backgroundOf(setting.problem, side);
    const fitted = fitOf(setting);
    return { picture: behind && picture(fitted, behind), probe: probe(fitted, x) };
  },

  /**
   * Return the replicates whose indices run from `from` to just before `to`, with the Bayes risk.
   * @param {{setting: Setting, from: number, to: number}} request
   */
  replicates({ setting, from, to }) {
    return {
      bayes: bayesRiskOf(setting.problem),
      replicates: Array.from({ length: to - from }, (_, i) => replicate(setting, from + i)),
    };
  },
};

addEventListener("message", ({ data: { job, request } }) => {
  try {
    postMessage({ result: JOBS[/** @type {keyof Jobs} */ (job)](request) });
  } catch (error) {
    postMessage({ note: noteOf(error) });
  }
});
