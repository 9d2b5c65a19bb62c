/** The four sliders. Each moves among round values, and also stops at the present one, so an arrow key skips none. */

import { CONTENT } from "./content.js";
import { input } from "./dom.js";
import { sizeKey } from "./state.js";
import { whole } from "./words.js";

/** @import {Reading} from "./reading.js" */
/** @import {State} from "./state.js" */

/** @typedef {{stops: number[], value: number, change: (value: number) => Partial<State>}} Slider */

export const SLIDERS = ["m-slider", "size-slider", "exponent", "trees-slider"];
export const USUAL_EXPONENT = 0.5; // the stories that say to tie k to m mean √m

/** Every whole number to 10, and then twelve round ones to each factor of 10. */
const ROUND_COUNTS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].concat(
  ...[1, 10, 100, 1e3, 1e4, 1e5].map((unit) => [10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80].map((n) => n * unit)),
);
const ROUND_EXPONENTS = Array.from({ length: 41 }, (_, i) => i / 20);

/**
 * Return a slider that stops at its two ends, at the round values between them, and at its value.
 * @type {(round: number[], ends: number[], value: number, change: Slider["change"]) => Slider}
 */
function slider(round, [least, most], value, change) {
  const stops = new Set([least, most, value, ...round.filter((stop) => least < stop && stop < most)]);
  return { stops: [...stops].sort((a, b) => a - b), value, change };
}

/**
 * Return each slider by its id. The slider of a field with a mistake stands at its lower end.
 * @param {State} state
 * @param {Reading} reading
 * @returns {Record<string, Slider>}
 */
export function sliders(state, { m, trees, schedule, size }) {
  const key = sizeKey(state);
  const { limits } = CONTENT;
  const [least, most] = [schedule?.least ?? 1, schedule?.largest(m ?? limits.m) ?? limits.cuts];
  const [exponent, steepest] = [schedule?.exponent ?? USUAL_EXPONENT, key === "k" ? 2 : 1];
  return {
    "m-slider": slider(ROUND_COUNTS, [1, limits.m], m ?? 1, (n) => ({ m: whole(n) })),
    "size-slider": slider(ROUND_COUNTS, [least, most], size?.value ?? least, (n) => ({ [key]: whole(n) })),
    exponent: slider(ROUND_EXPONENTS, [0, steepest], exponent, (a) => ({ [key]: `m^${a}` })),
    "trees-slider": slider(ROUND_COUNTS, [1, limits.trees], trees ?? 1, (n) => ({ trees: whole(n) })),
  };
}

/**
 * Put each slider at its value.
 * @param {Record<string, Slider>} all by id
 */
export function showSliders(all) {
  for (const [id, { stops, value }] of Object.entries(all)) {
    Object.assign(input(id), { max: String(stops.length - 1), value: String(stops.indexOf(value)) });
    input(id).setAttribute("aria-valuetext", whole(value));
  }
}
