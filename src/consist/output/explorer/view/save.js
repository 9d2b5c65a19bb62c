/** What is on screen as one PNG for a slide, under a heading with the settings that made it. */

import { make } from "./dom.js";
import { INK, MARKS, MUTED } from "./palette.js";
import { fill, rectangle, surfaceOf, text, textWidth } from "./pen.js";

/** @import {Figure} from "./figures.js" */
/** @import {Key} from "./keys.js" */
/** @import {Area, Surface} from "./pen.js" */
/** @import {RowEntry} from "./readout.js" */
/** @import {Screen} from "./screen.js" */

// Lengths, in pixels of the picture.
const [WIDTH, EM, MARGIN] = [1920, 26, 40];
const [LINE, GAP] = [1.4 * EM, 0.3 * EM];
const HEIGHTS = { picture: 560, plot: 340, enlarged: 740 };
const ROOM = 3000; // the height that is drawn on, before the part that is unused is cut off

/**
 * Draw the screen from the top down, and hand it to the browser as a download.
 * @param {Screen} screen
 * @param {string} name of the file
 */
export function save({ heading, subheading, pictures, row, plots, legend }, name) {
  const sheet = surfaceOf(make("canvas", {}), { width: WIDTH, height: ROOM, em: EM }, 1);
  const most = WIDTH - 2 * MARGIN;
  fill(sheet, rectangle({ left: 0, top: 0, width: WIDTH, height: ROOM }), "#fff");
  text(sheet, heading, MARGIN, MARGIN, { align: "left", size: 1.25, bold: true, most });
  text(sheet, subheading, MARGIN, MARGIN + 1.2 * LINE, { align: "left", size: 0.9, colour: MUTED, most });
  let bottom = drawFigures(sheet, Object.values(pictures), MARGIN + 2.2 * LINE, HEIGHTS.picture);
  bottom = drawRow(sheet, row, bottom);
  bottom = drawFigures(sheet, Object.values(plots), bottom, HEIGHTS.plot);
  bottom = drawKeys(sheet, legend, { left: MARGIN, top: bottom, width: most });

  const canvas = make("canvas", { width: WIDTH, height: Math.ceil(bottom + MARGIN / 2) });
  canvas.getContext("2d")?.drawImage(sheet.pen.canvas, 0, 0);
  make("a", { href: canvas.toDataURL("image/png"), download: name }).click();
}

/**
 * Draw figures side by side, each with its title and its keys, and return where they end. A single one is enlarged.
 * @type {(sheet: Surface, figures: Figure[], top: number, usualHeight: number) => number}
 */
function drawFigures(sheet, figures, top, usualHeight) {
  const height = figures.length === 1 ? HEIGHTS.enlarged : usualHeight;
  const width = (WIDTH - MARGIN) / figures.length - MARGIN;
  const bottoms = figures.map(({ title, value, layers, keys, remark }, i) => {
    const left = MARGIN + i * (width + MARGIN);
    const used = text(sheet, value, left + width, top + LINE / 2, { align: "right", size: 0.85 });
    text(sheet, title, left, top + LINE / 2, { align: "left", size: 0.95, bold: true, most: width - used - GAP });
    for (const { draw } of layers) drawApart(sheet, draw, { left, top: top + LINE, width, height });
    return drawKeys(sheet, [...keys, { text: remark }], { left, top: top + LINE + height, width }) + GAP;
  });
  return Math.max(top, ...bottoms);
}

/**
 * Draw the row at x, with each value under its name, and return where it ends.
 * @type {(sheet: Surface, row: RowEntry[], top: number) => number}
 */
function drawRow(sheet, row, top) {
  const names = row.map(({ symbol, name }) => (symbol ? `${symbol} ${name}` : name));
  const style = /** @type {const} */ ({ align: "left", size: 0.9, bold: true });
  const widths = row.map(({ value }, i) => Math.max(textWidth(sheet, names[i]), textWidth(sheet, value, style)));
  const gap = (WIDTH - 2 * MARGIN - widths.reduce((sum, width) => sum + width, 0)) / (row.length - 1);
  let left = MARGIN;
  row.forEach(({ value, colour = INK }, i) => {
    text(sheet, names[i], left, top + 0.7 * LINE, { align: "left", colour: MUTED });
    text(sheet, value, left, top + 1.6 * LINE, { ...style, colour });
    left += widths[i] + gap;
  });
  return row.length ? top + 2.6 * LINE : top;
}

/**
 * Draw a legend in as many lines as it needs, and return where it ends.
 * @type {(sheet: Surface, keys: Key[], area: Omit<Area, "height">) => number}
 */
function drawKeys(sheet, keys, area) {
  let [x, top] = [area.left, area.top];
  /**
   * Write words at the present place, and move past them.
   * @type {(words: string, colour: string) => void}
   */
  const write = (words, colour) => {
    const most = area.left + area.width - x;
    if (words) x += Math.min(text(sheet, words, x, top + LINE / 2, { align: "left", colour, most }), most) + GAP;
  };
  for (const { before = "", swatch, text: after, marks = [] } of keys) {
    const words = [before, after, ...marks.map((mark) => mark.text)].join("");
    const needed = textWidth(sheet, words) + (swatch?.width ?? 0) * EM + (2 + 3 * marks.length) * GAP;
    if (x > area.left && x + needed > area.left + area.width) [x, top] = [area.left, top + LINE];
    write(before, MUTED);
    if (swatch) {
      drawApart(sheet, swatch.draw, { left: x, top: top + (LINE - EM) / 2, width: swatch.width * EM, height: EM });
      x += swatch.width * EM + GAP;
    }
    write(after, marks.length ? INK : MUTED);
    for (const mark of marks) {
      const { background, color } = mark.met ? MARKS.met : MARKS.unmet;
      const width = textWidth(sheet, mark.text) + 2 * GAP;
      fill(sheet, rectangle({ left: x, top: top + GAP / 2, width, height: LINE - GAP }), background);
      x += GAP;
      write(mark.text, color);
      x += GAP;
    }
    x += 2 * GAP;
  }
  return keys.length ? top + LINE : top;
}

/**
 * Draw on a canvas of its own, as on the page, and copy that into an area of the sheet.
 * @type {(sheet: Surface, draw: (surface: Surface) => void, area: Area) => void}
 */
function drawApart({ pen }, draw, { left, top, width, height }) {
  const canvas = make("canvas", {});
  draw(surfaceOf(canvas, { width, height, em: EM }, 1));
  pen.drawImage(canvas, Math.round(left), Math.round(top));
}
