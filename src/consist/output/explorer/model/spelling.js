/** Turn a formula as people type it into tokens. The tables are those of consist.formula.spelling. */

import { Mistake } from "./mistake.js";

/**
 * @typedef {object} Spelling
 * @property {number} length the most characters
 * @property {Record<string, string>} characters
 * @property {Record<string, string>} superscripts
 * @property {Record<string, string>} withinSuperscripts
 * @property {Record<string, number>} powersOfTen
 * @property {string[]} products patterns after whose first group a * is understood
 * @property {string} percent the pattern of a % that is surely no remainder
 */

const QUOTED = 60; // the most characters of a formula that a message quotes
const WORD = String.raw`[\p{L}\p{N}_.]`;
const NUMBER = String.raw`(?:\d(?:_?\d)*\.?(?:\d(?:_?\d)*)?|\.\d(?:_?\d)*)(?:[eE][-+]?\d+)?`;
const NAME = String.raw`[\p{L}_][\p{L}\d_]*`;
const TOKEN = new RegExp(String.raw`${NUMBER}|${NAME}|\*\*|[<>=!]=|\S`, "gu");
const NUMBER_THEN_NAME = new RegExp(String.raw`(?<!${WORD})(?=(${NUMBER}))\1(${NAME})`, "u");
const MODULE = new RegExp(String.raw`(?<!${WORD})(?:np\.linalg|numpy\.linalg|np|numpy|math)\.(?=[a-z])`, "gu");
const RAISED_DOT = new RegExp(String.raw`(?<!${WORD})(\d+)[·⋅∙](\d+)(?![\d.．^＾*⁰¹²³⁴⁵⁶⁷⁸⁹⁻])`, "u");

/**
 * Return the text in quotation marks, cut short if it is long.
 * @param {string} text
 */
export const brief = (text) => `'${text.length > QUOTED ? `${text.slice(0, QUOTED)}…` : text}'`;

/**
 * Return the numbers, names and operators of a formula, or throw the mistake in its spelling.
 * @param {string} text
 * @param {Spelling} spelling
 * @returns {string[]}
 */
export function tokens(text, spelling) {
  const dot = RAISED_DOT.exec(text);
  if (dot) throw new Mistake("formula.raised_dot", { text: dot[0], left: dot[1], right: dot[2] });

  const source = plainFormula(text, spelling);
  const [character] = /[^\p{L}\d_ +\-*/%^().,<>=!√∛]/u.exec(source) ?? [];
  if (character) {
    const code = "[]".includes(character)
      ? "formula.square_bracket"
      : "&|".includes(character)
        ? "formula.bar"
        : "formula.character";
    throw new Mistake(code, { character, formula: brief(source) });
  }
  const [percent] = source.match(spelling.percent) ?? [];
  if (percent) throw new Mistake("formula.percent", { text: percent });
  const joined = NUMBER_THEN_NAME.exec(source);
  if (joined) throw new Mistake("formula.number_then_name", { text: joined[0], number: joined[1], name: joined[2] });
  return source.replace(MODULE, "").match(TOKEN) ?? [];
}

/**
 * Return the formula in the parser's alphabet, which beyond ASCII has only letters, √ and ∛.
 * @param {string} text
 * @param {Spelling} spelling
 */
export function plainFormula(text, { characters, superscripts, withinSuperscripts, powersOfTen, products }) {
  const [raised, within, powers] = [superscripts, withinSuperscripts, powersOfTen].map(
    (table) => `[${Object.keys(table).join("")}]`,
  );
  const lowered = { ...superscripts, ...withinSuperscripts };
  const longestFirst = Object.keys(characters).sort((a, b) => b.length - a.length);
  const plain = text
    .trim()
    .replace(/[。；]+$/, "")
    .replace(
      new RegExp(`${raised}+(?:${within}${raised}+)*`, "g"),
      (run) => `^(${[...run].map((c) => lowered[c]).join("")})`,
    )
    .replace(new RegExp(longestFirst.join("|"), "g"), (typed) => characters[typed])
    .normalize("NFKC")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^(["']) ?(.*?) ?\1$/, "$2")
    .replace(new RegExp(String.raw`(?<!${WORD})(\d+\.?\d*) ?(${powers}{1,3})(?!${WORD})`, "gu"), (_, number, words) =>
      String(Number(`${number}e${[...words].reduce((sum, word) => sum + powersOfTen[word], 0)}`)),
    );
  return products.reduce((source, pattern) => source.replace(new RegExp(pattern, "g"), "$1*"), plain);
}
