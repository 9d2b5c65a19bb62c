/** The three plots against m, which show the excess risk and the two conditions of Theorem 6.4, and their legend. */

import { curveName, sizeSymbol } from "./curves.js";
import { lineKey } from "./keys.js";
import { INK, MUTED, SERIES } from "./palette.js";
import { drawPlot } from "./plot.js";
import { sizeKey } from "./state.js";
import { say, whole } from "./words.js";

/** @import {Estimate} from "../model/estimate.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Curve, Description, Summary} from "./curves.js" */
/** @import {Figure} from "./figures.js" */
/** @import {Key, Mark} from "./keys.js" */
/** @import {Plot, Point} from "./plot.js" */

/** The range that each upright axis covers even with no curve. */
const USUAL = { excess: [0.005, 0.3], diameter: [0.1, 1], count: [1, 100] };

/**
 * Return an estimate as a point of a plot, which is hollow if its interval is in doubt.
 * @param {Estimate} estimate
 */
const pointOf = ({ mean, low, high, doubt }) => ({ y: mean, low, high, hollow: Boolean(doubt) && high > 0 });

/**
 * Return one measurement of a curve as a series of a plot, in the curve's colour.
 * @param {Curve} curve
 * @param {(summary: Summary) => Omit<Point, "m">} pick
 */
function seriesOf({ style, points }, pick) {
  return { ...SERIES[style], points: points.flatMap(({ m, summary }) => (summary ? [{ m, ...pick(summary) }] : [])) };
}

/**
 * Return the three plots by name.
 * @param {number[]} sizes the values of m that the problem's curves usually have
 * @param {Curve[]} curves
 * @param {Picture} picture whose m is marked in each plot, and whose excess in the first
 * @returns {Record<string, Figure>}
 */
export function charts(sizes, curves, { setting: { m }, excess, bayes }) {
  /**
   * Return the figure of one plot.
   * @type {(title: string, remark: string, own: Pick<Plot, "usual" | "series"> & Partial<Plot>) => Figure}
   */
  const figure = (title, remark, own) => {
    const plot = { sizes, now: { m }, prompt: "", ...own };
    const layers = [{ sources: [JSON.stringify(plot)], draw: drawPlot.bind(null, plot) }];
    return { title: say(title), value: "", remark: say(remark), keys: [], layers };
  };
  const singleTrees = curves
    .filter(({ trees }) => trees > 1)
    .map((curve) => ({ ...seriesOf(curve, (summary) => pointOf(summary.treeExcess)), dashed: true }));
  return {
    excess: figure("explorer.excess", "explorer.excess_remark", {
      usual: USUAL.excess,
      prompt: bayes === 0.5 ? say("explorer.no_excess") : "",
      series: [...singleTrees, ...curves.map((curve) => seriesOf(curve, (summary) => pointOf(summary.excess)))],
      now: { m, y: excess },
    }),
    diameter: figure("explorer.shrink", "explorer.shrink_remark", {
      usual: USUAL.diameter,
      prompt: curves.length ? "" : say("explorer.press_play"),
      series: curves.map((curve) => seriesOf(curve, ({ diameter }) => ({ ...pointOf(diameter), hollow: false }))),
    }),
    count: figure("explorer.fill", "explorer.fill_remark", {
      usual: USUAL.count,
      series: curves.map((curve) => ({
        ...seriesOf(curve, ({ count }) => ({ ...count, y: count.median })),
        band: true,
      })),
    }),
  };
}

/**
 * Return whether a curve's schedule meets each condition of its theorem, as far as the form of its formula tells.
 * @param {Description} curve
 * @param {string} zoom if this is the plot of one condition, the other is left out
 * @returns {Mark[]}
 */
function conditions({ state, grows, slowerThanM }, zoom) {
  const symbol = sizeSymbol(state);
  // More cuts shrink the cells and fewer fill them. With neighbours it is the other way round.
  const [byGrowth, bySlowness] = state.rule === "knn" ? ["count", "diameter"] : ["diameter", "count"];
  const both = [
    { plot: byGrowth, met: grows, text: `${symbol} → ∞` },
    { plot: bySlowness, met: slowerThanM, text: `${symbol}${sizeKey(state) === "bins" ? "ᵈ" : ""}/m → 0` },
  ];
  return both.flatMap(({ plot, met, text }) =>
    met !== null && ["", "excess", plot].includes(zoom)
      ? [{ met, text: met ? `✓ ${text}` : `✗ ${text.replace("→", "↛")}` }]
      : [],
  );
}

/**
 * Return the legend that the plots share: each curve with its conditions, and each kind of mark that is visible.
 * @param {Curve[]} curves
 * @param {Description | null} present is listed too, if it has not been played
 * @param {number} m of the sample in the pictures
 * @param {string} zoom the enlarged plot, if any
 * @returns {Key[]}
 */
export function legend(curves, present, m, zoom) {
  const showsExcess = ["", "excess"].includes(zoom);
  const keys = curves.flatMap((curve) => {
    const style = SERIES[curve.style];
    const own = { ...lineKey(curveName(curve), style, style), marks: conditions(curve, zoom) };
    const trees = lineKey(say("explorer.its_trees"), { ...style, dashed: true, width: 0.1 });
    return curve.trees > 1 && showsExcess ? [own, trees] : [own];
  });
  if (present && curves.every(({ key }) => key !== present.key)) {
    keys.push({ text: say("explorer.not_played", { name: curveName(present) }), marks: conditions(present, zoom) });
  }
  if (!showsExcess) return keys;

  const summaries = curves.flatMap(({ points }) => points.flatMap(({ summary }) => summary ?? []));
  const doubtful = summaries.flatMap(({ excess, treeExcess }) => [excess, treeExcess].map(pointOf));
  const heights = doubtful.filter(({ hollow }) => hollow).map(({ y }) => y);
  /** @type {Parameters<typeof lineKey>[2]} */
  const hollow = { shape: "circle", colour: INK, hollow: true };
  return [
    ...keys,
    lineKey(say("explorer.this_sample", { m: whole(m) }), null, { shape: "cross", colour: MUTED }),
    ...(heights.some((y) => y > 0) ? [lineKey(say("explorer.doubtful"), null, hollow)] : []),
    ...(heights.includes(0) ? [lineKey(say("explorer.no_error_seen"), null, hollow)] : []),
  ];
}
