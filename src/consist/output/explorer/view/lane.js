/** A worker that does one job at a time, and can be stopped in the middle of it. */

import { Mistake } from "../model/mistake.js";
import { element } from "./dom.js";

/** @import {Jobs} from "../model/worker.js" */

const SOURCE = URL.createObjectURL(new Blob([element("worker").textContent ?? ""], { type: "text/javascript" }));

export class Lane {
  /** @param {(done: number) => void} [progress] */
  constructor(progress) {
    this.progress = progress;
    this.worker = new Worker(SOURCE);
    /** @type {(() => void) | null} */
    this.abandon = null;
  }

  /**
   * @template {keyof Jobs} Job
   * @param {Job} job
   * @param {Parameters<Jobs[Job]>[0]} request
   * @returns {Promise<ReturnType<Jobs[Job]> | null>} null if it was stopped
   */
  ask(job, request) {
    return new Promise((resolve, reject) => {
      this.abandon = () => resolve(null);
      this.worker.onmessage = ({ data }) => {
        if ("done" in data) return this.progress?.(data.done);
        this.abandon = null;
        return data.note ? reject(new Mistake(data.note.code, data.note.values)) : resolve(data.result);
      };
      this.worker.onerror = ({ message }) => reject(new Mistake("explorer.failed", { cause: message }));
      this.worker.postMessage({ job, request });
    });
  }

  stop() {
    if (!this.abandon) return;
    this.worker.onmessage = null;
    this.worker.terminate();
    this.worker = new Worker(SOURCE);
    this.abandon();
    this.abandon = null;
  }
}
