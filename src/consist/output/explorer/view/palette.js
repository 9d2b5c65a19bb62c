/** Colours. Blue against orange survives colour blindness, and labels and curves also differ in shape. */

/** @typedef {[number, number, number]} Rgb */
/** @typedef {"circle" | "triangle" | "square" | "diamond" | "down" | "left" | "right" | "pentagon" | "cross"} Shape */

export const INK = "#1c2330";
export const MUTED = "#596273";
export const FAINT = "#e3e6ec";

/** @type {{colour: string, shape: Shape, rgb: Rgb}[]} The labels −1 and +1. */
export const LABELS = [
  { colour: "#0b4a8b", shape: "circle", rgb: [66, 146, 214] },
  { colour: "#a63c00", shape: "triangle", rgb: [247, 150, 48] },
];

/** @type {{colour: string, shape: Shape}[]} One for each curve of a problem. */
export const SERIES = [
  { colour: "#5e2b97", shape: "circle" },
  { colour: "#00866b", shape: "square" },
  { colour: "#c77700", shape: "triangle" },
  { colour: INK, shape: "diamond" },
  { colour: "#d81b7a", shape: "down" },
  { colour: "#1a8fe0", shape: "pentagon" },
  { colour: "#7a4a12", shape: "left" },
  { colour: "#7d9100", shape: "right" },
];

/** The colours of a condition that is met, and of one that is not. */
export const MARKS = {
  met: { background: "#cdebdf", color: "#005a46" },
  unmet: { background: "#a3160b", color: "#fff" },
};

/** @type {Rgb} */
const WHITE = [255, 255, 255];

/**
 * Return the colour that lies the fraction t of the way from one colour to another.
 * @type {(from: Rgb, to: Rgb, t: number) => Rgb}
 */
const mix = (from, to, t) => /** @type {Rgb} */ (from.map((value, i) => Math.round(value + t * (to[i] - value))));

/**
 * Return a colour as CSS writes it.
 * @param {Rgb} rgb
 */
export const css = (rgb) => `rgb(${rgb})`;

/**
 * Return the colour of a value of η, which is white at ½.
 * @param {number} eta
 */
export const etaColour = (eta) => mix(WHITE, LABELS[Number(eta >= 0.5)].rgb, 0.8 * Math.abs(2 * eta - 1));

/**
 * Return the colour of a share of +1 votes. The hue is the vote, so it jumps at ½, and the depth is the size of the
 * majority.
 * @param {number} share
 */
export const voteColour = (share) => mix(WHITE, LABELS[Number(share >= 0.5)].rgb, 0.3 + 0.55 * Math.abs(2 * share - 1));

/**
 * Return the colour of an error that costs |2η − 1|.
 * @param {number} cost |2η − 1|
 */
export const errorColour = (cost) => mix([226, 212, 240], [62, 12, 116], cost);
