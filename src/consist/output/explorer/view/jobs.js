/** Running the jobs of model/worker.js away from the page, so that the controls answer while they go on. */

import { Mistake } from "../model/mistake.js";
import { element } from "./dom.js";

/** @import {Jobs} from "../model/worker.js" */

const SOURCE = URL.createObjectURL(new Blob([element("worker").textContent ?? ""], { type: "text/javascript" }));

/** A web worker that does one job at a time, and can be stopped in the middle of it. */
export class JobRunner {
  /**
   * Make a runner, whose worker starts with its first job.
   * @param {(done: number) => void} [progress] is told what fraction of a long job is done
   */
  constructor(progress) {
    this.progress = progress;
    /** @type {Worker | null} */
    this.worker = null;
    /** @type {(() => void) | null} While a job runs, this ends its promise with no result. */
    this.abandon = null;
  }

  /**
   * Return the promise of a job's result, which is null if the job is stopped.
   * @template {keyof Jobs} Job
   * @param {Job} job
   * @param {Parameters<Jobs[Job]>[0]} request
   * @returns {Promise<ReturnType<Jobs[Job]> | null>}
   */
  run(job, request) {
    const worker = (this.worker ??= new Worker(SOURCE));
    return new Promise((resolve, reject) => {
      this.abandon = () => resolve(null);
      worker.onmessage = ({ data }) => {
        if ("done" in data) return this.progress?.(data.done);
        this.abandon = null;
        return data.note ? reject(new Mistake(data.note.code, data.note.values)) : resolve(data.result);
      };
      worker.onerror = ({ message }) => reject(new Mistake("explorer.failed", { cause: message }));
      worker.postMessage({ job, request });
    });
  }

  /** Give up the running job, if there is one. A worker cannot be interrupted, so it is ended. */
  stop() {
    if (!this.abandon || !this.worker) return;
    this.worker.onmessage = null;
    this.worker.terminate();
    this.abandon();
    this.worker = this.abandon = null;
  }
}
