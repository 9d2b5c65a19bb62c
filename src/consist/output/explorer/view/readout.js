/** The numbers as text: the row of what holds at the point x, and the table behind the plots. */

import { curveName } from "./curves.js";
import { element, make, write } from "./dom.js";
import { INK, LABELS } from "./palette.js";
import { digits, say, whole } from "./words.js";

/** @import {Probe} from "../model/probe.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {Curve} from "./curves.js" */

/**
 * @typedef {object} RowEntry
 * @property {string} id
 * @property {string} name
 * @property {string} value
 * @property {string} [symbol] stands before the name; the page has its own, whose hat and bar no font can misplace
 * @property {string} [colour]
 * @property {number} [share] of a forest's trees that vote +1
 */

const MOST_DECIMALS = 6;

/**
 * Return a number with this many decimals, or a dash for NaN.
 * @param {number} value
 */
function fixed(value, decimals = 2) {
  const rounded = Number(value.toFixed(decimals)); // so that there is no −0.00
  return Number.isNaN(value) ? "–" : rounded.toFixed(decimals).replace("-", "−").replace("Infinity", "∞");
}

/**
 * Return a probability with enough decimals to tell which side of ½ it is on.
 * @param {number} value
 */
function probability(value) {
  let decimals = 2;
  while (decimals <= MOST_DECIMALS && Number(value.toFixed(decimals)) === 0.5) decimals++;
  return fixed(value, decimals > MOST_DECIMALS ? 2 : decimals);
}

/**
 * Return the entries of the row at x: its cell, the counts there, the three values of η, and the vote.
 * @param {Probe} probe
 * @param {Setting} setting
 * @returns {RowEntry[]}
 */
export function rowAtX({ x, boxes, votes, count, plus, diameter, mean, eta }, { rule, trees, bootstrap }) {
  const narrowest = Math.min(...boxes[0].map(([low, high]) => high - low));
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(narrowest)), 2), MOST_DECIMALS);
  const sides = boxes[0].map((ends) => `[${ends.map((end) => fixed(end, decimals)).join(",\u00a0")}]`).join(" × ");
  const place = x.map((value) => fixed(value, decimals)).join(", ");
  const plusVotes = votes.reduce((sum, vote) => sum + vote);
  const answer = Number(2 * plusVotes >= trees);
  const vote = answer ? "+1" : "−1";
  const compared = say(answer === Number(eta >= 0.5) ? "explorer.as_bayes" : "explorer.unlike_bayes", { vote });
  return [
    { id: "x", name: say("explorer.at_x"), value: x.length === 1 ? place : `(${place})` },
    {
      id: "cell",
      name: trees > 1 ? say("explorer.first_tree_cell") : "Ω(x)",
      value: rule === "knn" && x.length === 2 ? say("explorer.disc", { radius: digits(diameter / 2) }) : sides,
    },
    { id: "count", name: bootstrap ? say("explorer.at_draws") : "N(x)", value: whole(count) },
    { id: "diameter", name: say("explorer.at_diameter"), value: digits(diameter) },
    { id: "estimate", symbol: "η̂", name: say("explorer.at_estimate"), value: probability(count ? plus / count : 0.5) },
    { id: "mean", symbol: "η̄", name: say("explorer.at_mean"), value: probability(mean) },
    {
      id: "eta",
      symbol: "η",
      name: say("explorer.at_eta"),
      value: Number.isNaN(eta) ? say("explorer.undefined_at_x") : probability(eta),
    },
    {
      id: "vote",
      name:
        trees > 1 ? say("explorer.forest_vote", { plus: plusVotes, minus: trees - plusVotes }) : say("explorer.vote"),
      value: Number.isNaN(eta) ? vote : compared,
      colour: LABELS[answer].colour,
      share: trees > 1 ? plusVotes / trees : undefined,
    },
  ];
}

/**
 * Write the row at x into the page.
 * @param {RowEntry[]} row
 */
export function showRow(row) {
  for (const { id, name, value, colour } of row) {
    write(`at-${id}-name`, name);
    write(`at-${id}`, value);
    element(`at-${id}`).style.color = colour ?? INK;
  }
  const share = row.at(-1)?.share;
  element("at-ballots").hidden = share === undefined;
  element("at-ballots").style.setProperty("--plus", `${100 * (share ?? 0)}%`);
}

/**
 * Fill the table with one row for each measured point of each curve.
 * @param {Curve[]} curves
 */
export function showTable(curves) {
  const rows = curves.flatMap((curve) =>
    curve.points.flatMap(({ m, done, summary }) => {
      if (!summary) return [];
      const { mean, error, low, high, doubt } = summary.excess;
      const cells = [
        curveName(curve),
        whole(m),
        whole(done),
        ...[mean, error, low, high, summary.diameter.mean].map((value) => digits(value, 3)),
        whole(summary.count.median),
        doubt && high > 0 ? say(`explorer.doubt_${doubt}`) : "",
      ];
      return [make("tr", {}, ...cells.map((cell) => make("td", {}, cell)))];
    }),
  );
  element("rows").replaceChildren(...rows);
}
