/** Fitting the one sample that the pictures show. Only the newest request counts, so a slider never builds a queue. */

import { noteOf } from "../model/mistake.js";
import { JobRunner } from "./jobs.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Setting} from "../model/rules.js" */

/** @typedef {{setting: Setting, x: number[], key: string}} FitRequest The key stands for the setting. */

const PATIENCE = 400; // ms that a picture which nobody wants any longer may still take
const [PIXELS_ON_LINE, PIXELS_IN_PLANE] = [1024, 512]; // along each axis

/** Keeps the picture of one fitted rule, and its values at the point x, up with the settings. */
export class Fitter {
  /**
   * Start with no picture.
   * @param {() => void} changed is called when there is something new to draw
   * @param {(done: number) => void} progress is told what fraction of a long fit is done
   */
  constructor(changed, progress) {
    this.changed = changed;
    this.runner = new JobRunner(progress);
    /** @type {{picture: Picture, probe: Probe, key: string} | null} */
    this.shown = null;
    /** @type {{note: Note, key: string} | null} The last setting that could not be fitted, and why. */
    this.failure = null;
    /** The key of the setting that the reader wants to see, which is empty while a field has a mistake. */
    this.wanted = "";
    /** @type {FitRequest | null} */
    this.waiting = null;
    /** @type {FitRequest | null} */
    this.running = null;
  }

  /**
   * Ask for the picture of a setting and its values at x, or with null for nothing.
   * @param {Setting | null} setting
   * @param {number[]} x
   */
  request(setting, x) {
    const { running } = this;
    const key = (this.wanted = setting ? JSON.stringify(setting) : "");
    this.waiting = setting && { setting, x, key };
    if (!running) void this.work();
    else if (running.key !== key) setTimeout(() => this.running === running && this.runner.stop(), PATIENCE);
  }

  /** Return true if the picture is that of the wanted setting. */
  isCurrent() {
    return this.shown?.key === this.wanted;
  }

  /** Return the reason why the wanted setting could not be fitted, if it could not. */
  mistake() {
    return this.failure?.key === this.wanted ? this.failure.note : undefined;
  }

  /** Serve requests until none is waiting. If only x has moved, the picture is kept. */
  async work() {
    while (this.waiting) {
      const { setting, x, key } = (this.running = this.waiting);
      const kept = this.shown?.key === key ? this.shown.picture : null;
      const side = setting.problem.d === 1 ? PIXELS_ON_LINE : PIXELS_IN_PLANE;
      this.waiting = null;
      try {
        const result = await this.runner.run("view", { setting, x, side: kept ? null : side });
        const picture = result?.picture ?? kept;
        if (result && picture) [this.shown, this.failure] = [{ picture, probe: result.probe, key }, null];
      } catch (error) {
        this.failure = { note: noteOf(error), key };
      }
      this.running = this.waiting;
      this.changed();
    }
  }
}
