/** What Python has put into the page. */

/** @import {Law} from "../model/law.js" */
/** @import {Grammar} from "../model/parse.js" */
/** @import {State} from "./state.js" */

/** @typedef {Record<string, string>} Wording A text in each language, and perhaps a hint. */
/**
 * @typedef {object} PageProblem
 * @property {string} id
 * @property {Wording} name
 * @property {Wording} lawName
 * @property {number} d
 * @property {Omit<Law, "quantiles"> & {quantiles: number[]}} law with the places of its quantiles among the tables
 * @property {string} eta empty for a mixture of Gaussians
 * @property {number[]} sizes the values of m that Play visits
 */
/**
 * @typedef {object} PageContent
 * @property {string} lang
 * @property {string} title of the config, if it has one
 * @property {number} seed
 * @property {Record<string, Wording>} words by code
 * @property {Grammar} grammar
 * @property {{m: number, cuts: number, trees: number, forestCuts: number}} limits
 * @property {Law["quantiles"]} tables
 * @property {PageProblem[]} problems
 * @property {{label: string, state: Partial<State>}[]} curves of the config
 * @property {Wording[]} omissions the config's warnings, and its parts that are not shown
 */

/** @type {PageContent} */
export const CONTENT = JSON.parse(document.getElementById("content")?.textContent ?? "");
for (const problem of CONTENT.problems) problem.d = problem.law.window.length;

/** @param {string} id */
export const problemById = (id) => CONTENT.problems.find((problem) => problem.id === id) ?? CONTENT.problems[0];

/**
 * @param {string} id of a problem
 * @returns {Law}
 */
export function lawOf(id) {
  const law = problemById(id).law;
  return { ...law, quantiles: law.quantiles.map((place) => CONTENT.tables[place]) };
}
