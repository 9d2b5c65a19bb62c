/** Messages and numbers as text, in the page's language. */

import { CONTENT } from "./content.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Wording} from "./content.js" */

const SMALLEST_DECIMAL = 1e-4; // a smaller number is written with a power of ten
const WHOLE_NUMBERS = new Intl.NumberFormat("en-US");

/**
 * Return a text in the page's language, or with the suffix "_hint" its hint.
 * @param {Wording} wording
 */
export const spoken = (wording, suffix = "") => wording[document.documentElement.lang.slice(0, 2) + suffix];

/**
 * Return a template with its placeholders, which are Python's, filled in.
 * @type {(template: string, values: Note["values"]) => string}
 */
const filled = (template, values) =>
  template.replace(/\{(\w+)(!r)?\}/g, (_, name, quoted) => (quoted ? `'${values[name]}'` : `${values[name]}`));

/**
 * Return the message that has this code, followed by its hint if it has one.
 * @param {string} code
 * @param {Note["values"]} [values]
 * @returns {string}
 */
export function say(code, values = {}, hint = spoken(CONTENT.words[code], "_hint")) {
  const cause = filled(spoken(CONTENT.words[code]), values);
  return hint ? say("explorer.hinted", { cause, hint: filled(hint, values) }) : cause;
}

/**
 * Return the message about a mistake in a formula. The usual hints are written for any formula of a config, so one that
 * names a variable which this field refuses gives way to the field's example.
 * @param {Note} note
 * @param {RegExp} refused matches the variables that the field does not take
 * @param {string} example
 */
export function sayOfFormula({ code, values }, refused, example) {
  const hint = spoken(CONTENT.words[code], "_hint");
  return say(code, values, hint && !refused.test(hint) ? hint : example);
}

/**
 * Return a whole number with commas between its thousands.
 * @param {number} n
 */
export const whole = (n) => WHOLE_NUMBERS.format(n);

/**
 * Return a number with this many significant digits.
 * @param {number} value
 */
export function digits(value, precision = 2) {
  if (value === 0) return "0";
  if (Math.abs(value) >= SMALLEST_DECIMAL) return value.toPrecision(precision).replace("-", "−");
  const [mantissa, exponent] = value.toExponential(precision - 1).split("e");
  return `${mantissa.replace("-", "−")}×${powerOfTen(Number(exponent))}`;
}

/**
 * Return a power of ten with a raised exponent, such as 10⁻⁵.
 * @param {number} exponent
 */
export function powerOfTen(exponent) {
  return `10${[...String(exponent)].map((c) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(c)]).join("")}`;
}
