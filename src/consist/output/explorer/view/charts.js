/** The three plots against m: the excess risk, and the two conditions of Theorem 6.4. */

import { lineKey } from "./keys.js";
import { problemById } from "./content.js";
import { INK, MUTED, SERIES } from "./palette.js";
import { drawPlot } from "./plot.js";
import { sizeKey } from "./schedule.js";
import { say } from "./words.js";

/** @import {Estimate} from "../model/estimate.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Figure} from "./figures.js" */
/** @import {Plot, Point} from "./plot.js" */
/** @import {Schedule} from "./schedule.js" */
/** @import {State} from "./state.js" */
/** @import {Summary, Trace} from "./traces.js" */

/** @param {State} state */
export function curveName(state) {
  const key = sizeKey(state);
  const rule =
    state.rule === "random_forest" ? say("explorer.forest_of", { n: state.trees }) : say(`explorer.${state.rule}`);
  const name = say("explorer.curve", { rule, name: key === "bins" ? "bins" : "k", size: state[key] });
  return state.bootstrap && state.rule.startsWith("random") ? say("explorer.with_bootstrap", { name }) : name;
}

/** @param {Estimate} estimate */
const pointOf = ({ mean, low, high, doubt }) => ({ y: mean, low, high, doubt });

/**
 * @param {Trace} trace
 * @param {(summary: Summary) => Omit<Point, "m">} pick
 */
function seriesOf({ style, stages }, pick) {
  return {
    ...SERIES[style],
    points: stages.flatMap(({ setting: { m }, summary }) => (summary ? [{ m, ...pick(summary) }] : [])),
  };
}

/** @param {Trace} trace */
const isForest = (trace) => trace.stages[0].setting.trees > 1;

/**
 * @param {State} state
 * @param {Schedule | null} schedule
 * @param {Trace[]} traces
 * @param {Picture | undefined} picture
 * @returns {Record<string, Figure>}
 */
export function charts(state, schedule, traces, picture) {
  const now = { m: picture?.setting.m ?? state.m };
  /** @type {(plot: Pick<Plot, "usual" | "series"> & Partial<Plot>) => Pick<Figure, "paint" | "keys" | "source">} */
  const drawn = (own) => {
    const plot = { sizes: problemById(state.problem).sizes, counts: false, now, prompt: "", ...own };
    return { keys: [], source: JSON.stringify(plot), paint: (surface) => drawPlot(surface, plot) };
  };
  // More cuts shrink the cells and fewer fill them. With neighbours it is the other way round.
  const name = schedule?.key === "bins" ? "bins" : "k";
  const growth = verdict(`${name} → ∞`, schedule?.grows);
  const slowness = verdict(`${name === "bins" ? "binsᵈ" : name}/m → 0`, schedule?.slowly);
  const [shrinks, fills] = state.rule === "knn" ? [slowness, growth] : [growth, slowness];

  const treeSeries = traces
    .filter(isForest)
    .map((trace) => ({ ...seriesOf(trace, ({ treeExcess }) => pointOf(treeExcess)), dashed: true }));
  const countOf = (/** @type {Summary} */ { count }) => ({ ...count, y: count.median });
  return {
    excess: {
      title: say("explorer.excess"),
      value: "",
      remark: say("explorer.excess_remark"),
      ...drawn({
        usual: [0.005, 0.3],
        prompt: picture?.bayes === 0.5 ? say("explorer.no_excess") : "",
        series: [...treeSeries, ...traces.map((trace) => seriesOf(trace, ({ excess }) => pointOf(excess)))],
        now: { ...now, y: picture?.excess },
      }),
    },
    diameter: {
      title: say("explorer.shrink"),
      ...shrinks,
      remark: say("explorer.shrink_remark"),
      ...drawn({
        usual: [0.1, 1],
        prompt: traces.length ? "" : say("explorer.press_play"),
        series: traces.map((trace) => seriesOf(trace, ({ diameter }) => ({ ...pointOf(diameter), doubt: "" }))),
      }),
    },
    count: {
      title: say("explorer.fill"),
      ...fills,
      remark: say("explorer.fill_remark"),
      ...drawn({
        usual: [0.25, 100],
        counts: true,
        series: traces.map((trace) => ({ ...seriesOf(trace, countOf), band: true })),
      }),
    },
  };
}

/**
 * @param {string} condition
 * @param {boolean | null | undefined} met
 */
function verdict(condition, met) {
  if (typeof met !== "boolean") return { value: "" };
  return { value: met ? `✓ ${condition}` : `✗ ${condition.replace("→", "↛")}`, tone: met ? "met" : "unmet" };
}

/**
 * The legend that the three plots share. A kind of mark is explained only while it is there.
 * @param {Trace[]} traces
 */
export function curveKeys(traces) {
  const estimates = traces.flatMap(({ stages }) =>
    stages.flatMap(({ summary }) => (summary ? [summary.excess, summary.treeExcess] : [])),
  );
  const doubts = estimates.filter(({ high }) => high > 0).map(({ doubt }) => doubt);
  return [
    ...traces.flatMap((trace) => {
      const style = SERIES[trace.style];
      const trees = lineKey(say("explorer.its_trees"), { ...style, dashed: true, width: 0.1 });
      return [lineKey(curveName(trace.state), style, style), ...(isForest(trace) ? [trees] : [])];
    }),
    lineKey(say("explorer.this_sample"), null, { shape: "cross", colour: MUTED }),
    ...(doubts.some((doubt) => doubt && doubt !== "zero")
      ? [lineKey(say("explorer.doubtful"), null, { shape: "circle", colour: INK, hollow: true })]
      : []),
    ...(doubts.includes("zero")
      ? [lineKey(say("explorer.upper_limit"), null, { shape: "down", colour: INK, hollow: true })]
      : []),
  ];
}
