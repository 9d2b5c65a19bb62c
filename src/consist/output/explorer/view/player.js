/** Play: m grows, and at each m many replicates are measured. Each problem keeps its own curves, to compare. */

import { Mistake, noteOf } from "../model/mistake.js";
import { cost } from "../model/replicate.js";
import { curveName, replicatesFor, summarise } from "./curves.js";
import { JobRunner } from "./jobs.js";
import { SERIES } from "./palette.js";
import { storeCurves, storedCurves } from "./storage.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Problem} from "../model/problem.js" */
/** @import {Replicate} from "../model/replicate.js" */
/** @import {Setting} from "../model/rules.js" */
/** @import {Curve, CurvePoint, Description} from "./curves.js" */
/** @import {Schedule} from "./schedule.js" */

const DWELL = 700; // ms at each m, so that a class can follow
const BATCH = 1.5e8; // the work between two redrawings, in the units of `cost`: about 0.15 s

/**
 * Return true if a point of a curve has all its replicates.
 * @param {CurvePoint} point
 */
const finished = (point) => point.done === point.wanted;

/** Measures one curve at a time in a worker, and holds all the curves that have been played. */
export class Player {
  /**
   * Start with the curves that the tab has stored.
   * @param {(m: number) => void} reached is called when Play goes on to another m
   * @param {() => void} changed is called when there is something new to draw
   */
  constructor(reached, changed) {
    this.reached = reached;
    this.changed = changed;
    this.runner = new JobRunner();
    this.curves = storedCurves();
    /** @type {WeakMap<CurvePoint, Replicate[]>} They are not stored, so a reload starts an unfinished point again. */
    this.replicates = new WeakMap();
    /** @type {{point: CurvePoint | null} | null} Each Play replaces it, so that an older one knows to stop. */
    this.playing = null;
    /** @type {Note | null} Why the last Play stopped, or what it had to give up. */
    this.note = null;
  }

  /**
   * Return the curves of one problem, the oldest first.
   * @param {string} problem its key
   */
  curvesOf(problem) {
    return this.curves.filter((curve) => curve.problem === problem);
  }

  /**
   * Measure a curve from where it was paused. A finished curve is only walked through again.
   * @param {Description} description
   * @param {Problem} problem
   * @param {Schedule} schedule
   */
  async play(description, problem, schedule) {
    /** @type {{point: CurvePoint | null}} */
    const playing = (this.playing = { point: null });
    this.note = null;
    try {
      const { points } = this.curveFor(description, problem, schedule);
      for (const point of points.every(finished) ? points : points.filter((point) => !finished(point))) {
        playing.point = point;
        this.reached(point.m);
        const dwelling = new Promise((resolve) => setTimeout(resolve, point === points.at(-1) ? 0 : DWELL));
        await Promise.all([this.measure(point, schedule.setting(problem, point.m)), dwelling]);
        if (this.playing !== playing) return;
      }
    } catch (error) {
      this.note = noteOf(error);
    }
    this.playing = null;
    this.changed();
  }

  /** Stop measuring, and keep what has been measured. */
  pause() {
    this.playing = this.note = null;
    this.runner.stop();
  }

  /**
   * Remove the curves of one problem.
   * @param {string} problem its key
   */
  clear(problem) {
    this.pause();
    this.curves = this.curves.filter((curve) => curve.problem !== problem);
    storeCurves(this.curves);
  }

  /**
   * Add replicates to a point in batches, until it has all of them or Play is paused.
   * @param {CurvePoint} point
   * @param {Setting} setting
   */
  async measure(point, setting) {
    const replicates = this.replicates.get(point) ?? [];
    this.replicates.set(point, replicates);
    while (!finished(point)) {
      const to = Math.min(replicates.length + Math.ceil(BATCH / cost(setting)), point.wanted);
      const result = await this.runner.run("replicates", { setting, from: replicates.length, to });
      if (!result) return;
      replicates.push(...result.replicates);
      Object.assign(point, { done: replicates.length, summary: summarise(replicates, result.bayes) });
      if (!storeCurves(this.curves)) this.note = { code: "explorer.not_stored", values: {} };
      this.changed();
    }
  }

  /**
   * Return the curve that fits a description, after adding it if it is new. With a new seed it starts afresh.
   * @param {Description} description
   * @param {Problem} problem
   * @param {Schedule} schedule
   * @returns {Curve}
   */
  curveFor(description, problem, schedule) {
    const same = this.curves.find(({ key }) => key === description.key);
    if (same?.seed === description.seed) return same;

    // A count that is held at the page's limit would bend the curve, so such an m is left out.
    const omitted = description.sizes.filter((m) => schedule.at(m).capped);
    const points = description.sizes
      .filter((m) => !omitted.includes(m))
      .map((m) => ({ m, wanted: replicatesFor(schedule.setting(problem, m)), done: 0, summary: null }));
    if (!points.length) throw new Mistake("explorer.nothing_to_play");

    const others = this.curvesOf(description.problem);
    const free = SERIES.findIndex((_, style) => others.every((curve) => curve.style !== style));
    const replaced = same ?? (free < 0 ? others[0] : null);
    if (replaced && !same) {
      this.note = { code: "explorer.curve_removed", values: { name: curveName(replaced), most: SERIES.length } };
    }
    const curve = { ...description, style: replaced?.style ?? free, points, omitted };
    this.curves = [...this.curves.filter((other) => other !== replaced), curve];
    return curve;
  }
}
