/** Parse a formula by the grammar of consist.formula, which is Python's with ^ for a power. The text is never run. */

import { bind } from "./evaluate.js";
import { Mistake } from "./mistake.js";
import { looksLikePower } from "./powers.js";
import { brief, plainFormula, tokens } from "./spelling.js";

/** @import {Tree} from "./evaluate.js" */
/** @import {Spelling} from "./spelling.js" */

/**
 * @typedef {object} Grammar The tables of consist.formula.
 * @property {Record<string, number>} functions the number of arguments of each
 * @property {string[]} reductions
 * @property {Record<string, string>} synonyms
 * @property {Record<string, number>} constants
 * @property {[string, string][]} slips a code, and the pattern of its mistake
 * @property {number} depth
 * @property {Spelling} spelling
 */

/** @typedef {{typed: string, read: string, meant: string}} DoubtfulPower Such as m^2/3, (m^2)/3 and m^(2/3). */

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];
/** @type {Record<string, string>} The usual advice on these slips is about a config file, so the page has its own. */
const OWN_WORDS = { "formula.span": "explorer.one_value", "formula.words": "explorer.no_words" };
const COORDINATE = /^x[0-9]*$/;

/**
 * Return the tree that applies an operation to its operands.
 * @type {(operation: string, ...operands: Tree[]) => Tree}
 */
const node = (operation, ...operands) => ({ operation, operands });

/**
 * Return true if the formula contains a comparison.
 * @type {(tree: Tree) => boolean}
 */
const compares = (tree) =>
  typeof tree === "object" && (COMPARISONS.includes(tree.operation) || tree.operands.some(compares));

/**
 * Return how deeply the operations of a formula are nested.
 * @type {(tree: Tree) => number}
 */
const depthOf = (tree) => (typeof tree === "object" ? 1 + Math.max(...tree.operands.map(depthOf)) : 0);

/**
 * Return η as a tree in x1 and x2, or throw the mistake in its text.
 * @param {string} text
 * @param {number} d
 * @param {Grammar} grammar
 */
export function parseEta(text, d, grammar) {
  const { tree, whole } = inDimension(bind(parse(text, grammar, true).tree, { d }), d, grammar);
  if (whole) throw new Mistake("formula.bare_x", { d });
  return bind(tree, {});
}

/**
 * Return a number or a tree in m, or throw the mistake in its text.
 * @param {string} text
 * @param {number} d
 * @param {Grammar} grammar
 */
export function parseSchedule(text, d, grammar) {
  return bind(parse(text, grammar, false).tree, { d });
}

/**
 * Return each part of a formula in m that is read as a quotient, but looks like a fractional power.
 * @param {string} text
 * @param {Grammar} grammar
 */
export const doubtfulPowers = (text, grammar) => parse(text, grammar, false).doubts;

/**
 * Return the tree of a formula, with its doubtful powers. If it cannot be read, a known slip is named first.
 * @type {(text: string, grammar: Grammar, ofPoint: boolean) => {tree: Tree, doubts: DoubtfulPower[]}}
 */
function parse(text, grammar, ofPoint) {
  const limit = grammar.spelling.length;
  if (text.length > limit) throw new Mistake("formula.too_long", { length: text.length, limit });
  try {
    const parser = new Parser(text, grammar, ofPoint);
    return { tree: parser.formula(), doubts: parser.doubts };
  } catch (error) {
    const source = plainFormula(text, grammar.spelling);
    const [code, found] =
      grammar.slips.map(([code, pattern]) => [code, source.match(pattern)?.[0]]).find(([, found]) => found) ?? [];
    throw code && found ? new Mistake(OWN_WORDS[code] ?? code, { text: found }) : error;
  }
}

/** A recursive descent parser, with one method for each level of precedence from the loosest on. */
class Parser {
  /**
   * Split the text into tokens, and stand before the first.
   * @param {string} text
   * @param {Grammar} grammar
   * @param {boolean} ofPoint whether it is a function of x; otherwise of m
   */
  constructor(text, grammar, ofPoint) {
    this.text = text;
    this.grammar = grammar;
    this.ofPoint = ofPoint;
    this.tokens = tokens(text, grammar.spelling);
    this.at = 0; // the place of the next token
    this.depth = 0;
    /** @type {{base: Tree, exponent: Tree, start: number, caret: number, end: number} | null} The last one read. */
    this.power = null;
    /** @type {DoubtfulPower[]} */
    this.doubts = [];
  }

  /** Return the tree of the whole text. */
  formula() {
    const tree = this.disjunction();
    if (this.at < this.tokens.length) throw this.unexpected();
    if (depthOf(tree) > this.grammar.depth) throw this.tooDeep();
    return tree;
  }

  /**
   * Return the conditions that are joined by `or` and `and`.
   * @returns {Tree}
   */
  disjunction() {
    return this.leftToRight(["or"], () => this.leftToRight(["and"], () => this.negation()));
  }

  /**
   * Return a comparison with any `not` before it.
   * @returns {Tree}
   */
  negation() {
    if (!this.take("not")) return this.comparison();
    const operand = this.deeper(() => this.negation());
    return node("not", operand);
  }

  /** Return a sum or a chain of comparisons. As in Python, a < b < c is a < b and b < c. */
  comparison() {
    const links = [];
    let left = this.sum();
    for (let operation; (operation = this.take(...COMPARISONS));) {
      if (links.length && compares(left)) throw new Mistake("formula.nested_comparison");
      links.push(node(operation, left, (left = this.sum())));
    }
    return links.length ? links.reduce((all, link) => node("and", all, link)) : left;
  }

  /** Return the terms that are joined by + and -. */
  sum() {
    return this.leftToRight(["+", "-"], () => this.leftToRight(["*", "/", "%"], () => this.factor()));
  }

  /** Return one factor of a product. If it divides a power that has no closing bracket, note any doubt about that. */
  factor() {
    const { power, at, tokens } = this;
    const factor = this.signed();
    const divides = power?.end === at - 1 && tokens[at - 1] === "/" && tokens[at - 2] !== ")";
    if (divides && looksLikePower(power.base, power.exponent, factor)) {
      const base = tokens.slice(power.start, power.caret).join("");
      const above = tokens.slice(power.caret + 1, power.end).join("");
      const below = tokens.slice(at, this.at).join("");
      const [typed, read] = [`${base}^${above}/${below}`, `(${base}^${above})/${below}`];
      this.doubts.push({ typed, read, meant: `${base}^(${above}/${below})` });
    }
    return factor;
  }

  /**
   * Return an atom or a power, with any signs and roots before it.
   * @returns {Tree}
   */
  signed() {
    const start = this.at;
    const prefix = this.take("+", "-", "√", "∛");
    if (prefix) {
      const operand = this.deeper(() => this.signed());
      if (prefix === "+" || prefix === "-") return prefix === "-" ? node("neg", operand) : operand;
      this.power = null; // a power under a root is no factor by itself
      return prefix === "√" ? node("sqrt", operand) : node("^", operand, 1 / 3);
    }
    const base = this.atom();
    const caret = this.at;
    if (!this.take("^", "**")) return base;
    const exponent = this.deeper(() => this.signed());
    this.power = { base, exponent, start, caret, end: this.at };
    return node("^", base, exponent);
  }

  /**
   * Return a number, a name, a call of a function, or a formula in brackets.
   * @returns {Tree}
   */
  atom() {
    const token = this.tokens[this.at] ?? "";
    if (!/^(\(|\.?\d|[\p{L}_])/u.test(token) || ["and", "or", "not"].includes(token)) throw this.unexpected();
    this.at++;
    if (/^[\d.]/.test(token)) return Number(token.replaceAll("_", ""));
    if (token === "lg") throw new Mistake("formula.lg");
    if (token !== "(" && !this.take("(")) return this.variable(token);
    const inside = [];
    do inside.push(this.deeper(() => this.disjunction()));
    while (token !== "(" && this.take(",") && this.tokens[this.at] !== ")");
    if (!this.take(")")) throw this.unexpected();
    return token === "(" ? inside[0] : this.call(token, inside);
  }

  /**
   * Return the variable or the value of the constant that has this name, if this kind of formula may use it.
   * @param {string} name
   */
  variable(name) {
    const { constants, functions } = this.grammar;
    if (Object.hasOwn(constants, name)) return constants[name];
    if (name === "m" && this.ofPoint) throw new Mistake("formula.eta_of_m");
    if (name === "m" || name === "d") return name;
    if (Object.hasOwn(functions, name)) throw new Mistake("formula.is_function", { name });
    if (!COORDINATE.test(name)) {
      throw new Mistake("explorer.unknown_name", { name });
    }
    if (!this.ofPoint) throw new Mistake("formula.coordinate_outside_eta", { name });
    if (name.startsWith("x0")) throw new Mistake("formula.coordinate_zero", { name });
    return name;
  }

  /**
   * Return the call of a function, once its name and its number of arguments are checked.
   * @param {string} typed
   * @param {Tree[]} operands
   */
  call(typed, operands) {
    const { constants, functions, reductions, synonyms } = this.grammar;
    const name = Object.hasOwn(synonyms, typed) ? synonyms[typed] : typed;
    if (["m", "d", ...Object.keys(constants)].includes(name) || COORDINATE.test(name)) {
      throw new Mistake("formula.not_function", { name });
    }
    if (!Object.hasOwn(functions, name)) {
      throw new Mistake("explorer.unknown_function", { name, choices: Object.keys(functions).join(", ") });
    }
    if (["min", "max"].includes(name) && operands.length > 1)
      return operands.reduce((a, b) => node(`${name}imum`, a, b));
    if (operands.length !== functions[name]) {
      throw new Mistake("formula.arguments", { name, wanted: functions[name], given: operands.length });
    }
    if (reductions.includes(name) && !this.ofPoint) throw new Mistake("formula.reduction_outside_eta", { name });
    return node(name, ...operands);
  }

  /**
   * Return a run of operands that are joined by these operations, grouped from the left.
   * @param {string[]} operations
   * @param {() => Tree} operand
   */
  leftToRight(operations, operand) {
    let tree = operand();
    for (let operation; (operation = this.take(...operations));) tree = node(operation, tree, operand());
    return tree;
  }

  /**
   * Return a nested part, unless the nesting is over the limit.
   * @param {() => Tree} part
   */
  deeper(part) {
    if (++this.depth > this.grammar.depth) throw this.tooDeep();
    const tree = part();
    this.depth--;
    return tree;
  }

  /**
   * Return the next token and move past it, if it is one of those wanted.
   * @param {string[]} wanted
   */
  take(...wanted) {
    return wanted.includes(this.tokens[this.at]) ? this.tokens[this.at++] : undefined;
  }

  /** Return the mistake of a formula that is nested too deeply. */
  tooDeep() {
    return new Mistake("formula.too_deep", { limit: this.grammar.depth });
  }

  /** Return the mistake of a formula whose next token cannot stand there. */
  unexpected() {
    const token = this.tokens[this.at];
    if (token === ",") return new Mistake("explorer.comma");
    if (token === "if") return new Mistake("formula.if_else");
    if (token === undefined) return new Mistake("explorer.unfinished");
    return new Mistake("explorer.unexpected", { token, formula: brief(this.text) });
  }
}

/**
 * Return the formula for dimension d, once its use of x, x1 and x2 is checked. When d = 1, x becomes x1.
 * @param {Tree} tree
 * @param {number} d
 * @param {Grammar} grammar
 * @returns {{tree: Tree, whole: boolean}} with whether its value has one entry for each coordinate
 */
function inDimension(tree, d, grammar) {
  if (tree === "x") return { tree: d === 1 ? "x1" : "x", whole: d > 1 };
  if (typeof tree === "string" && Number(tree.slice(1)) > d) {
    throw new Mistake(tree === "x2" ? "explorer.needs_plane" : "explorer.no_coordinate", { name: tree });
  }
  if (typeof tree !== "object") return { tree, whole: false };
  const parts = tree.operands.map((operand) => inDimension(operand, d, grammar));
  const [operands, whole] = [parts.map((part) => part.tree), parts.some((part) => part.whole)];
  if (tree.operation === "*" && operands.includes(0) && !whole) return { tree: 0, whole };
  if (!grammar.reductions.includes(tree.operation)) return { tree: node(tree.operation, ...operands), whole };
  if (d === 1) return { tree: tree.operation === "norm" ? node("abs", ...operands) : operands[0], whole: false };
  if (!whole) throw new Mistake("formula.nothing_to_reduce", { name: tree.operation });
  return { tree: node(tree.operation, ...operands), whole: false };
}
