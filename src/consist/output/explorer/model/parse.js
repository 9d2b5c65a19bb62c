/** Text to a tree, by the grammar of consist.formula: Python's, with ^ for a power. The text is never run. */

import { bind } from "./evaluate.js";
import { Mistake } from "./mistake.js";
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

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];
const COORDINATE = /^x[0-9]*$/;

/** @type {(operation: string, ...operands: Tree[]) => Tree} */
const node = (operation, ...operands) => ({ operation, operands });

/** @type {(tree: Tree) => boolean} */
const compares = (tree) =>
  typeof tree === "object" && (COMPARISONS.includes(tree.operation) || tree.operands.some(compares));

/** @type {(tree: Tree) => number} */
const depthOf = (tree) => (typeof tree === "object" ? 1 + Math.max(...tree.operands.map(depthOf)) : 0);

/**
 * η as a function of x1 and x2.
 * @param {string} text
 * @param {number} d
 * @param {Grammar} grammar
 */
export function parseEta(text, d, grammar) {
  const { tree, whole } = inDimension(bind(parse(text, grammar, true), { d }), d, grammar);
  if (whole) throw new Mistake("formula.bare_x", { d });
  return bind(tree, {});
}

/**
 * A number, or a function of m.
 * @param {string} text
 * @param {number} d
 * @param {Grammar} grammar
 */
export function parseSchedule(text, d, grammar) {
  return bind(parse(text, grammar, false), { d });
}

/** @type {(text: string, grammar: Grammar, ofPoint: boolean) => Tree} */
function parse(text, grammar, ofPoint) {
  const limit = grammar.spelling.length;
  if (text.length > limit) throw new Mistake("formula.too_long", { length: text.length, limit });
  try {
    return new Parser(text, grammar, ofPoint).formula();
  } catch (error) {
    const source = plainFormula(text, grammar.spelling);
    const [code, found] =
      grammar.slips.map(([code, pattern]) => [code, source.match(pattern)?.[0]]).find(([, found]) => found) ?? [];
    throw code && found ? new Mistake(code, { text: found }) : error;
  }
}

/** Recursive descent, with one method for each level of precedence from the loosest on. */
class Parser {
  /**
   * @param {string} text
   * @param {Grammar} grammar
   * @param {boolean} ofPoint whether it is a function of x; otherwise of m
   */
  constructor(text, grammar, ofPoint) {
    this.text = text;
    this.grammar = grammar;
    this.ofPoint = ofPoint;
    this.ahead = tokens(text, grammar.spelling);
    this.depth = 0;
  }

  formula() {
    const tree = this.disjunction();
    if (this.ahead.length) throw this.unexpected();
    if (depthOf(tree) > this.grammar.depth) throw this.tooDeep();
    return tree;
  }

  /** @returns {Tree} */
  disjunction() {
    return this.leftToRight(["or"], () => this.leftToRight(["and"], () => this.negation()));
  }

  /** @returns {Tree} */
  negation() {
    const operand = () => this.negation();
    return this.take("not") ? node("not", this.deeper(operand)) : this.comparison();
  }

  /** As in Python, a < b < c is a < b and b < c. */
  comparison() {
    const sum = () => this.leftToRight(["+", "-"], () => this.leftToRight(["*", "/", "%"], () => this.signed()));
    const links = [];
    let left = sum();
    for (let operation; (operation = this.take(...COMPARISONS));) {
      if (links.length && compares(left)) throw new Mistake("formula.nested_comparison");
      links.push(node(operation, left, (left = sum())));
    }
    return links.length ? links.reduce((all, link) => node("and", all, link)) : left;
  }

  /** @returns {Tree} */
  signed() {
    const operand = () => this.signed();
    if (this.take("+")) return this.deeper(operand);
    if (this.take("-")) return node("neg", this.deeper(operand));
    if (this.take("√")) return node("sqrt", this.deeper(operand));
    if (this.take("∛")) return node("^", this.deeper(operand), 1 / 3);
    const base = this.atom();
    return this.take("^", "**") ? node("^", base, this.deeper(operand)) : base;
  }

  /** @returns {Tree} */
  atom() {
    const token = this.ahead[0] ?? "";
    if (!/^(\(|\.?\d|[\p{L}_])/u.test(token) || ["and", "or", "not"].includes(token)) throw this.unexpected();
    this.ahead.shift();
    if (/^[\d.]/.test(token)) return Number(token.replaceAll("_", ""));
    if (token === "lg") throw new Mistake("formula.lg");
    if (token !== "(" && !this.take("(")) return this.variable(token);
    const inside = [];
    do inside.push(this.deeper(() => this.disjunction()));
    while (token !== "(" && this.take(",") && this.ahead[0] !== ")");
    if (!this.take(")")) throw this.unexpected();
    return token === "(" ? inside[0] : this.call(token, inside);
  }

  /** @param {string} name */
  variable(name) {
    const { constants, functions } = this.grammar;
    if (Object.hasOwn(constants, name)) return constants[name];
    if (name === "m" && this.ofPoint) throw new Mistake("formula.eta_of_m");
    if (name === "m" || name === "d") return name;
    if (Object.hasOwn(functions, name)) throw new Mistake("formula.is_function", { name });
    if (!COORDINATE.test(name)) {
      const choices = [this.ofPoint ? "x1, x2, x" : "m", "d", ...Object.keys(constants)].join(", ");
      throw new Mistake("explorer.unknown_name", { name, choices });
    }
    if (!this.ofPoint) throw new Mistake("formula.coordinate_outside_eta", { name });
    if (name.startsWith("x0")) throw new Mistake("formula.coordinate_zero", { name });
    return name;
  }

  /**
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
      throw new Mistake("explorer.unknown_name", { name, choices: Object.keys(functions).join(", ") });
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
   * @param {string[]} operations
   * @param {() => Tree} operand
   */
  leftToRight(operations, operand) {
    let tree = operand();
    for (let operation; (operation = this.take(...operations));) tree = node(operation, tree, operand());
    return tree;
  }

  /** @param {() => Tree} part */
  deeper(part) {
    if (++this.depth > this.grammar.depth) throw this.tooDeep();
    const tree = part();
    this.depth--;
    return tree;
  }

  /** @param {string[]} wanted */
  take(...wanted) {
    return wanted.includes(this.ahead[0]) ? this.ahead.shift() : undefined;
  }

  tooDeep() {
    return new Mistake("formula.too_deep", { limit: this.grammar.depth });
  }

  unexpected() {
    const [token] = this.ahead;
    if (token === ",") return new Mistake("formula.comma");
    if (token === "if") return new Mistake("formula.if_else");
    if (token === undefined) return new Mistake("explorer.unfinished");
    return new Mistake("explorer.unexpected", { token, formula: brief(this.text) });
  }
}

/**
 * Check the use of x and x1, x2, … When d = 1, x becomes x1.
 * @param {Tree} tree
 * @param {number} d
 * @param {Grammar} grammar
 * @returns {{tree: Tree, whole: boolean}} with whether its value has one entry for each coordinate
 */
function inDimension(tree, d, grammar) {
  if (tree === "x") return { tree: d === 1 ? "x1" : "x", whole: d > 1 };
  if (typeof tree === "string" && Number(tree.slice(1)) > d) throw new Mistake("formula.beyond_d", { name: tree, d });
  if (typeof tree !== "object") return { tree, whole: false };
  const parts = tree.operands.map((operand) => inDimension(operand, d, grammar));
  const [operands, whole] = [parts.map((part) => part.tree), parts.some((part) => part.whole)];
  if (tree.operation === "*" && operands.includes(0) && !whole) return { tree: 0, whole };
  if (!grammar.reductions.includes(tree.operation)) return { tree: node(tree.operation, ...operands), whole };
  if (d === 1) return { tree: tree.operation === "norm" ? node("abs", ...operands) : operands[0], whole: false };
  if (!whole) throw new Mistake("formula.nothing_to_reduce", { name: tree.operation });
  return { tree: node(tree.operation, ...operands), whole: false };
}
