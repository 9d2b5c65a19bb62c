/** Codes and numbers to text, in the page's language. */

import { CONTENT } from "./content.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Wording} from "./content.js" */

/** @param {Wording} wording */
export const spoken = (wording, suffix = "") => wording[document.documentElement.lang.slice(0, 2) + suffix];

/**
 * @param {string} code
 * @param {Note["values"]} [values]
 * @returns {string}
 */
export function say(code, values = {}) {
  /** @param {string} template with Python's placeholders */
  const fill = (template) =>
    template.replace(/\{(\w+)(!r)?\}/g, (_, name, quoted) => (quoted ? `'${values[name]}'` : `${values[name]}`));
  const [cause, hint] = [spoken(CONTENT.words[code]), spoken(CONTENT.words[code], "_hint")];
  return hint ? say("explorer.hinted", { cause: fill(cause), hint: fill(hint) }) : fill(cause);
}

/** @type {(n: number) => string} */
export const whole = new Intl.NumberFormat("en-US").format;

/** @param {number} value */
export function digits(value, precision = 2) {
  if (value === 0) return "0";
  if (Math.abs(value) >= 1e-4) return value.toPrecision(precision).replace("-", "−");
  const [mantissa, exponent] = value.toExponential(precision - 1).split("e");
  return `${mantissa.replace("-", "−")}×${powerOfTen(Number(exponent))}`;
}

/** @param {number} exponent */
export function powerOfTen(exponent) {
  return `10${[...String(exponent)].map((c) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(c)]).join("")}`;
}
