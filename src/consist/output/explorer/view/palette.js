/** Colours. Blue against orange survives colour blindness, and labels and curves also differ in shape. */

/** @typedef {[number, number, number]} Rgb */
/** @typedef {"circle" | "triangle" | "square" | "diamond" | "down" | "cross"} Shape */

export const INK = "#1c2330";
export const MUTED = "#596273";
export const FAINT = "#e3e6ec";

/** @type {{colour: string, shape: Shape, rgb: Rgb}[]} The labels −1 and +1. */
export const LABELS = [
  { colour: "#0b4a8b", shape: "circle", rgb: [66, 146, 214] },
  { colour: "#a63c00", shape: "triangle", rgb: [247, 150, 48] },
];

/** @type {{colour: string, shape: Shape}[]} */
export const SERIES = [
  { colour: "#5e2b97", shape: "circle" },
  { colour: "#00866b", shape: "square" },
  { colour: "#c77700", shape: "triangle" },
  { colour: INK, shape: "diamond" },
];

/** @type {Rgb} */
export const WHITE = [255, 255, 255];

/** @type {(from: Rgb, to: Rgb, t: number) => Rgb} */
const mix = (from, to, t) => /** @type {Rgb} */ (from.map((value, i) => Math.round(value + t * (to[i] - value))));

/** @param {Rgb} rgb */
export const css = (rgb) => `rgb(${rgb})`;

/** @param {number} eta */
export const etaColour = (eta) => mix(WHITE, LABELS[Number(eta >= 0.5)].rgb, 0.8 * Math.abs(2 * eta - 1));

/**
 * The hue is the vote, so it jumps at ½. The depth is the size of the majority.
 * @param {number} share
 */
export const voteColour = (share) => mix(WHITE, LABELS[Number(share >= 0.5)].rgb, 0.3 + 0.55 * Math.abs(2 * share - 1));

/** @param {number} cost |2η − 1| */
export const errorColour = (cost) => mix([226, 212, 240], [62, 12, 116], cost);
