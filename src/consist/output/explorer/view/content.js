/** What Python has put into the page: its problems, the curves of its config, its words and its limits. */

/** @import {Law} from "../model/law.js" */
/** @import {Grammar} from "../model/parse.js" */
/** @import {State} from "./state.js" */

/** @typedef {Record<string, string>} Wording A text in each language, and perhaps a hint. */
/**
 * @typedef {object} PageProblem
 * @property {string} id
 * @property {Wording} name
 * @property {Wording} law_name
 * @property {Omit<Law, "quantiles"> & {quantiles: number[]}} law with the places of its quantiles among the tables
 * @property {string} eta empty for a mixture of Gaussians
 * @property {number[]} sizes the values of m that Play visits
 */
/**
 * @typedef {object} ConfigCurve
 * @property {string} label empty unless the config gives one
 * @property {string} detail the settings that tell it from its namesakes, other than those of the page's controls
 * @property {Partial<State>} state the settings that show it, at any m
 * @property {number[]} sizes its values of m
 */
/**
 * @typedef {object} PageContent
 * @property {string} version of consist
 * @property {string} lang
 * @property {string} title of the config, if it has one
 * @property {number} seed
 * @property {Record<string, Wording>} words by code
 * @property {Grammar} grammar
 * @property {{m: number, cuts: number, trees: number, forestCuts: number}} limits
 * @property {Law["quantiles"]} tables
 * @property {PageProblem[]} problems
 * @property {ConfigCurve[]} curves
 * @property {Wording[]} omissions the config's warnings, and its parts that are not shown
 */

/** @type {PageContent} */
export const CONTENT = JSON.parse(document.getElementById("content")?.textContent ?? "");

/**
 * Return the problem that has this id.
 * @param {string} id
 */
export const problemById = (id) => CONTENT.problems.find((problem) => problem.id === id) ?? CONTENT.problems[0];

/**
 * Return the dimension of the problem that has this id.
 * @param {string} id
 */
export const dimensionOf = (id) => problemById(id).law.window.length;

/**
 * Return the law of X of the problem that has this id, with its tables of quantiles put in.
 * @param {string} id
 * @returns {Law}
 */
export function lawOf(id) {
  const { law } = problemById(id);
  return { ...law, quantiles: law.quantiles.map((place) => CONTENT.tables[place]) };
}
