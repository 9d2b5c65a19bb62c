/** The numbers as text: what holds at the point x, and the table behind the plots. */

import { curveName } from "./charts.js";
import { element, make, write } from "./dom.js";
import { digits, say, whole } from "./words.js";

/** @import {Probe} from "../model/probe.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {Trace} from "./traces.js" */

/** @param {number} value */
function fixed(value, decimals = 2) {
  const rounded = Number(value.toFixed(decimals)); // so that there is no −0.00
  return Number.isNaN(value) ? "–" : rounded.toFixed(decimals).replace("-", "−").replace("Infinity", "∞");
}

/**
 * With enough decimals to tell which side of ½ it is on.
 * @param {number} value
 */
const chance = (value) => fixed(value, [2, 3, 4, 5, 6].find((n) => Number(value.toFixed(n)) !== 0.5) ?? 2);

/** @param {number} vote */
const signed = (vote) => (vote ? "+1" : "−1");

/**
 * @param {Probe} probe
 * @param {Setting} setting
 */
export function showProbe({ x, boxes, votes, count, plus, diameter, mean, eta }, { rule, trees }) {
  const narrowest = Math.min(...boxes[0].map(([low, high]) => high - low));
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(narrowest)), 2), 6);
  const sides = boxes[0].map((ends) => `[${ends.map((end) => fixed(end, decimals)).join(",\u00a0")}]`).join(" × ");
  const ayes = votes.reduce((sum, vote) => sum + vote);
  const [answer, bayes] = [Number(2 * ayes >= trees), Number(eta >= 0.5)];

  write("at-x", x.length === 1 ? fixed(x[0]) : `(${x.map((value) => fixed(value)).join(", ")})`);
  write("at-cell-name", trees > 1 ? say("explorer.first_tree_cell") : "Ω(x)");
  write("at-cell", rule === "knn" && x.length === 2 ? say("explorer.disc", { radius: digits(diameter / 2) }) : sides);
  write("at-count", whole(count));
  write("at-diameter", digits(diameter));
  write("at-estimate", chance(count ? plus / count : 0.5));
  write("at-mean", chance(mean));
  write("at-eta", chance(eta));
  write(
    "at-vote-name",
    trees > 1 ? say("explorer.forest_vote", { plus: ayes, minus: trees - ayes }) : say("explorer.vote"),
  );
  write("at-vote", say(answer === bayes ? "explorer.as_bayes" : "explorer.unlike_bayes", { vote: signed(answer) }));
  element("at-vote").className = answer ? "plus" : "minus";
  element("at-ballots").hidden = trees === 1;
  element("at-ballots").style.setProperty("--plus", `${(100 * ayes) / trees}%`);
}

/** @param {Trace[]} traces */
export function showTable(traces) {
  const rows = traces.flatMap(({ state, stages }) =>
    stages.flatMap(({ setting, replicates, summary }) => {
      if (!summary) return [];
      const { mean, error, low, high, doubt } = summary.excess;
      const cells = [
        curveName(state),
        whole(setting.m),
        whole(replicates.length),
        ...[mean, error, low, high, summary.diameter.mean].map((value) => digits(value, 3)),
        whole(summary.count.median),
        doubt && high > 0 ? say(`explorer.doubt_${doubt}`) : "",
      ];
      return [make("tr", {}, ...cells.map((cell) => make("td", {}, cell)))];
    }),
  );
  element("rows").replaceChildren(...rows);
}
