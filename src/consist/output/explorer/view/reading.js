/** What the state's four fields mean. Each is read by itself, so a mistake is shown exactly as long as it is there. */

import { count } from "../model/evaluate.js";
import { Mistake, noteOf } from "../model/mistake.js";
import { parseEta, parseSchedule } from "../model/parse.js";
import { checkEta } from "../model/problem.js";
import { CONTENT, dimensionOf, lawOf, problemById } from "./content.js";
import { scheduleOf, withoutThousands } from "./schedule.js";
import { applies } from "./state.js";
import { whole } from "./words.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Problem} from "../model/problem.js" */
/** @import {State} from "./state.js" */

/** @typedef {"eta" | "m" | "size" | "trees"} Field The field `size` holds k, the bins or the neighbours. */
/** @typedef {ReturnType<typeof read>} Reading */

/** @type {Field[]} */
export const FIELDS = ["eta", "m", "size", "trees"];

/**
 * Return what each field means, or null with its mistake. `setting` is what to fit, once no field in use has a mistake.
 * @param {State} state
 */
export function read(state) {
  /** @type {Partial<Record<Field, Note>>} */
  const mistakes = {};
  /**
   * Return the meaning of a field, or note its mistake and return null.
   * @type {<Meaning>(field: Field, meaning: () => Meaning) => Meaning | null}
   */
  const attempt = (field, meaning) => {
    try {
      return meaning();
    } catch (error) {
      mistakes[field] = noteOf(error);
      return null;
    }
  };
  const problem = attempt("eta", () => problemOf(state));
  const m = attempt("m", () => countIn(state.m, CONTENT.limits.m));
  const trees = attempt("trees", () => countIn(state.trees, CONTENT.limits.trees));
  const forest = applies(state, "trees");
  if (!forest) delete mistakes.trees;
  const schedule = attempt("size", () => scheduleOf(state, forest ? (trees ?? 1) : 1));
  const size = schedule && m ? attempt("size", () => schedule.at(m)) : null;
  const setting = problem && m && schedule && !Object.keys(mistakes).length ? schedule.setting(problem, m) : null;
  return { problem, m, trees, schedule, size, setting, mistakes };
}

/**
 * Return the state's problem, or throw the mistake in its η.
 * @param {State} state
 * @returns {Problem}
 */
function problemOf({ problem: id, eta }) {
  const d = dimensionOf(id);
  const hasFormula = eta.trim() || problemById(id).eta;
  const problem = { d, law: lawOf(id), eta: hasFormula ? parseEta(eta, d, CONTENT.grammar) : null };
  if (hasFormula) checkEta(problem);
  return problem;
}

/**
 * Return the count that a text such as 10,000, 1e4 or 10^4 stands for. Any other text gets one and the same message.
 * @param {string} text
 * @param {number} most
 */
function countIn(text, most) {
  try {
    const value = Number(parseSchedule(withoutThousands(text), NaN, CONTENT.grammar));
    if (value >= 1 && value <= most) return count(value);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
  }
  throw new Mistake("explorer.count_range", { most: whole(most) });
}
