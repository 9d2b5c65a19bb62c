/** Keeps the picture and the probe up with the newest wish. Wishes that come while it works are skipped. */

import { noteOf } from "../model/mistake.js";
import { Lane } from "./lane.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Setting} from "../model/rules.js" */

const PATIENCE = 400; // ms that a picture nobody wants any longer may still take

export class Viewer {
  /**
   * @param {() => void} changed
   * @param {(done: number) => void} progress
   */
  constructor(changed, progress) {
    this.changed = changed;
    this.lane = new Lane(progress);
    /** @type {{picture: Picture, probe: Probe, key: string} | null} */
    this.shown = null;
    /** @type {Note | null} */
    this.mistake = null;
    /** @type {{setting: Setting, x: number[], key: string} | null} */
    this.wish = null;
    /** @type {{key: string} | null} */
    this.running = null;
  }

  /**
   * @param {Setting} setting
   * @param {number[]} x
   */
  show(setting, x) {
    const key = JSON.stringify(setting);
    const { running } = this;
    this.wish = { setting, x, key };
    if (!running) void this.work();
    else if (running.key !== key) setTimeout(() => this.running === running && this.lane.stop(), PATIENCE);
  }

  async work() {
    while (this.wish) {
      const { setting, x, key } = (this.running = this.wish);
      const kept = this.shown?.key === key ? this.shown.picture : null;
      this.wish = null;
      try {
        const result = await this.lane.ask("view", {
          setting,
          x,
          side: kept ? null : setting.problem.d === 1 ? 1024 : 512,
        });
        const picture = result?.picture ?? kept;
        if (result && picture) [this.shown, this.mistake] = [{ picture, probe: result.probe, key }, null];
      } catch (error) {
        this.mistake = noteOf(error);
      }
      this.running = this.wish;
      this.changed();
    }
  }
}
