/** Evaluate a parsed formula, at many points at once. Each operation does what numpy's does. */

/** @typedef {number | string | {operation: string, operands: Tree[]}} Tree */
/** @typedef {Float64Array[]} Rows One row, or one for each coordinate if the value involves the whole point x. */
/** @typedef {Record<string, (a: number, b: number, c: number) => number>} Operations */

const ROUNDING = 1e-12; // a relative error that is put down to floating point

/** @type {Operations} */
const OPERATIONS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => (a % b === 0 ? 0 * Math.sign(b) : a % b < 0 !== b < 0 ? (a % b) + b : a % b),
  "^": (a, b) => (b === 2 ? a * a : a === 1 ? 1 : a ** b),
  "<": (a, b) => Number(a < b),
  "<=": (a, b) => Number(a <= b),
  ">": (a, b) => Number(a > b),
  ">=": (a, b) => Number(a >= b),
  "==": (a, b) => Number(a === b),
  "!=": (a, b) => Number(a !== b),
  and: (a, b) => Number(a !== 0 && b !== 0),
  or: (a, b) => Number(a !== 0 || b !== 0),
  not: (a) => Number(a === 0),
  neg: (a) => -a,
  abs: Math.abs,
  sign: Math.sign,
  floor: Math.floor,
  ceil: Math.ceil,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  tanh: Math.tanh,
  sigmoid: (a) => 1 / (1 + Math.exp(-a)),
  minimum: (a, b) => Math.min(a, b),
  maximum: (a, b) => Math.max(a, b),
  clip: (a, low, high) => Math.min(Math.max(a, low), high),
  where: (condition, a, b) => (condition !== 0 ? a : b),
};

/** @type {Operations} These combine the two coordinates of a point. */
const REDUCTIONS = {
  sum: OPERATIONS["+"],
  prod: OPERATIONS["*"],
  min: OPERATIONS.minimum,
  max: OPERATIONS.maximum,
  mean: (a, b) => (a + b) / 2,
  norm: (a, b) => Math.sqrt(a * a + b * b),
};

/**
 * Return the nearest whole number if only rounding has moved the value off it, and otherwise the value.
 * @param {number} a
 */
const snapped = (a) => (Math.abs(a - Math.round(a)) <= Math.abs(a) * ROUNDING ? Math.round(a) : a);

/** @type {Operations} On constants, floor(1000^(1/3)) must be 10. */
const ON_NUMBERS = { ...OPERATIONS, floor: (a) => Math.floor(snapped(a)), ceil: (a) => Math.ceil(snapped(a)) };

/**
 * Return a formula's value at each point. `points` has one row for each coordinate.
 * @param {Tree} tree
 * @param {Rows} points
 * @returns {Rows}
 */
export function evaluate(tree, points) {
  if (typeof tree === "number") return [new Float64Array(points[0].length).fill(tree)];
  if (typeof tree === "string") return tree === "x" ? points : [points[Number(tree.slice(1)) - 1]];
  const operands = tree.operands.map((operand) => evaluate(operand, points));
  if (tree.operation in REDUCTIONS) return [apply(REDUCTIONS[tree.operation], operands[0])];
  return Array.from({ length: Math.max(...operands.map((rows) => rows.length)) }, (_, axis) =>
    apply(
      OPERATIONS[tree.operation],
      operands.map((rows) => rows[axis] ?? rows[0]),
    ),
  );
}

/**
 * Return the result of an operation at each position of its operands, which are equally long.
 * @param {Operations[string]} operation
 * @param {Float64Array[]} operands
 */
function apply(operation, [a, b = a, c = a]) {
  const result = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) result[i] = operation(a[i], b[i], c[i]);
  return result;
}

/**
 * Return the formula with the given variables put in, and every part that then has none worked out.
 * @param {Tree} tree
 * @param {Record<string, number>} values
 * @returns {Tree}
 */
export function bind(tree, values) {
  if (typeof tree !== "object") return typeof tree === "string" ? (values[tree] ?? tree) : tree;
  const operands = tree.operands.map((operand) => bind(operand, values));
  if (tree.operation in ON_NUMBERS && operands.every((operand) => typeof operand === "number")) {
    return ON_NUMBERS[tree.operation](operands[0], operands[1], operands[2]);
  }
  return { operation: tree.operation, operands };
}

/**
 * Return the nearest whole number, with halves rounded up, and at least 1.
 * @param {number} value
 */
export function count(value) {
  return Math.max(1, Math.floor(snapped(value + 0.5)));
}
