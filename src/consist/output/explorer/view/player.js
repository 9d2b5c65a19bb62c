/** Play: m grows, and at each m many replicates are measured. Earlier curves of the same problem stay, to compare. */

import { Mistake, noteOf } from "../model/mistake.js";
import { cost } from "../model/replicate.js";
import { Lane } from "./lane.js";
import { problemById } from "./content.js";
import { SERIES } from "./palette.js";
import { problemOf, scheduleOf, sizeKey } from "./schedule.js";
import { replicatesFor, summarise } from "./traces.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {State} from "./state.js" */
/** @import {Stage, Trace} from "./traces.js" */

const DWELL = 700; // ms at each m, so that a class can follow
const BATCH = 1.5e8; // between two redrawings, in the units of `cost`

/**
 * What sets one curve apart from another of the same problem.
 * @param {State} state
 */
export function traceKey(state) {
  const { rule, trees, bootstrap } = state;
  const key = sizeKey(state);
  return JSON.stringify([
    rule,
    key,
    state[key],
    rule === "random_forest" && trees,
    rule.startsWith("random") && bootstrap,
  ]);
}

/** @param {Stage} stage */
const finished = (stage) => stage.replicates.length === stage.wanted;

export class Player {
  /**
   * @param {(m: number) => void} reached
   * @param {() => void} changed
   */
  constructor(reached, changed) {
    this.reached = reached;
    this.changed = changed;
    this.lane = new Lane();
    /** @type {Trace[]} */
    this.traces = [];
    /** @type {{stage: Stage | null} | null} Replaced by each Play, so that an older one knows to stop. */
    this.playing = null;
    /** @type {Note | null} */
    this.mistake = null;
  }

  /**
   * Go on where this curve was paused, or start it again.
   * @param {State} state
   */
  async play(state) {
    /** @type {{stage: Stage | null}} */
    const playing = (this.playing = { stage: null });
    try {
      const { stages } = this.traceOf(state);
      for (const stage of stages.every(finished) ? stages : stages.filter((stage) => !finished(stage))) {
        playing.stage = stage;
        this.reached(stage.setting.m);
        await Promise.all([this.measure(stage), new Promise((resolve) => setTimeout(resolve, DWELL))]);
        if (this.playing !== playing) return;
      }
    } catch (error) {
      this.mistake = noteOf(error);
    }
    this.playing = null;
    this.changed();
  }

  pause() {
    this.playing = this.mistake = null;
    this.lane.stop();
  }

  clear() {
    this.pause();
    this.traces = [];
  }

  /** @param {Stage} stage */
  async measure(stage) {
    const { setting, wanted, replicates } = stage;
    while (!finished(stage)) {
      const to = Math.min(replicates.length + Math.ceil(BATCH / cost(setting)), wanted);
      const result = await this.lane.ask("replicates", { setting, from: replicates.length, to });
      if (!result) return;
      replicates.push(...result.replicates);
      stage.summary = summarise(replicates, result.bayes);
      this.changed();
    }
  }

  /** @param {State} state */
  traceOf(state) {
    const key = traceKey(state);
    const same = this.traces.find((trace) => trace.key === key);
    if (same?.state.seed === state.seed) return same;

    const [problem, schedule, { sizes }] = [problemOf(state), scheduleOf(state), problemById(state.problem)];
    // A count that is held at the page's limit would bend the curve, so such an m is left out.
    const omitted = sizes.filter((m) => schedule.at(m).capped);
    const settings = sizes.filter((m) => !omitted.includes(m)).map((m) => schedule.setting(problem, m));
    if (!settings.length) throw new Mistake("explorer.nothing_to_play");
    const stages = settings.map((setting) => ({
      setting,
      wanted: replicatesFor(setting),
      replicates: [],
      summary: null,
    }));
    const others = this.traces.filter((trace) => trace !== same).slice(1 - SERIES.length);
    const style = same?.style ?? SERIES.findIndex((_, i) => others.every((trace) => trace.style !== i));
    this.traces = [...others, { key, state, style, stages, omitted }];
    return this.traces[others.length];
  }
}
