/** What Python has put into the page. */

/** @import {Law} from "../model/law.js" */
/** @import {Grammar} from "../model/parse.js" */
/** @import {State} from "./state.js" */

/** @typedef {Record<string, string>} Wording A text in each language, and perhaps a hint. */
/**
 * @typedef {object} OfferedProblem
 * @property {string} id
 * @property {Wording} name
 * @property {Wording} lawName
 * @property {number} d
 * @property {number} law its place among the laws
 * @property {string} eta empty for a mixture of Gaussians
 * @property {number[]} sizes the values of m that Play visits
 */
/**
 * @typedef {object} Offer
 * @property {string} lang
 * @property {string} title of the config, if it has one
 * @property {number} seed
 * @property {Record<string, Wording>} words by code
 * @property {Grammar} grammar
 * @property {{m: number, size: number, trees: number, forestCuts: number}} limits
 * @property {Law["quantiles"]} tables
 * @property {(Omit<Law, "quantiles"> & {quantiles: number[]})[]} laws each with its places among the tables
 * @property {OfferedProblem[]} problems
 * @property {{label: string, state: Partial<State>}[]} curves of the config
 * @property {Wording[]} omissions the config's warnings, and its parts that are not shown
 */

/** @type {Offer} */
export const OFFER = JSON.parse(document.getElementById("offer")?.textContent ?? "");

/** @param {string} id */
export const offered = (id) => OFFER.problems.find((problem) => problem.id === id) ?? OFFER.problems[0];

/**
 * @param {string} id of a problem
 * @returns {Law}
 */
export function lawOf(id) {
  const law = OFFER.laws[offered(id).law];
  return { ...law, quantiles: law.quantiles.map((place) => OFFER.tables[place]) };
}
