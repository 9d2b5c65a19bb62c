/** The figures as one PNG for a slide, with the settings that made them. */

import { make } from "./dom.js";
import { MUTED } from "./palette.js";
import { surfaceOf, text } from "./pen.js";

/** @import {Figure} from "./figures.js" */
/** @import {Key} from "./keys.js" */
/** @import {Area, Surface} from "./pen.js" */

const [WIDTH, EM, MARGIN] = [1920, 26, 40];
const LINE = 1.3 * EM;

/**
 * @param {string[]} heading two lines
 * @param {{figures: Figure[], height: number, keys: Key[]}[]} rows each with a legend that its figures share
 * @param {string} name of the file
 */
export function save(heading, rows, name) {
  const top = MARGIN + 2.4 * LINE;
  const height = rows.reduce((sum, row) => sum + row.height + (row.keys.length ? 2 * LINE : 0), top + MARGIN / 2);
  const canvas = make("canvas", {});
  const sheet = surfaceOf(canvas, { width: WIDTH, height, em: EM }, 1);
  const most = WIDTH - 2 * MARGIN;
  sheet.pen.fillStyle = "#fff";
  sheet.pen.fillRect(0, 0, WIDTH, height);
  text(sheet, heading[0], MARGIN, MARGIN + LINE / 4, { align: "left", size: 1.25, bold: true, most });
  text(sheet, heading[1], MARGIN, MARGIN + 1.5 * LINE, { align: "left", size: 0.9, colour: MUTED, most });

  let y = top;
  for (const row of rows) {
    const step = (WIDTH - MARGIN) / row.figures.length;
    row.figures.forEach((figure, i) =>
      drawFigure(sheet, figure, { left: MARGIN + i * step, top: y, width: step - MARGIN, height: row.height }),
    );
    drawKeys(sheet, row.keys, "", { left: MARGIN, top: y + row.height, width: most, height: 2 * LINE });
    y += row.height + (row.keys.length ? 2 * LINE : 0);
  }
  make("a", { href: canvas.toDataURL("image/png"), download: name }).click();
}

/** @type {(sheet: Surface, figure: Figure, area: Area) => void} */
function drawFigure(sheet, { title, value, remark, keys, paint, mark }, { left, top, width, height }) {
  const used = text(sheet, value, left + width, top + LINE / 2, { align: "right", size: 0.85 });
  text(sheet, title, left, top + LINE / 2, { align: "left", size: 0.95, bold: true, most: width - used - EM / 2 });
  const below = (keys.length ? 2.3 : 1.2) * LINE;
  for (const draw of mark ? [paint, mark] : [paint])
    place(sheet, draw, { left, top: top + 1.1 * LINE, width, height: height - 1.1 * LINE - below });
  drawKeys(sheet, keys, remark ?? "", { left, top: top + height - below, width, height: below });
}

/** @type {(sheet: Surface, keys: Key[], remark: string, area: Area) => void} */
function drawKeys(sheet, keys, remark, area) {
  let [x, y] = [area.left, area.top + LINE / 2];
  /** @type {(words: string, top: number) => number} */
  const write = (words, top) => text(sheet, words, x, top, { align: "left", colour: MUTED, most: area.width });
  for (const { before = "", text: after, width, draw } of [...keys, { text: remark, width: 0, draw: null }]) {
    const needed = write(before + after, -EM) + (width + 0.6) * EM; // measured above the sheet
    if (x > area.left && x + needed > area.left + area.width) [x, y] = [area.left, y + LINE];
    if (before) x += write(before, y) + 0.3 * EM;
    if (draw) place(sheet, draw, { left: x, top: y - EM / 2, width: width * EM, height: EM });
    if (draw) x += (width + 0.3) * EM;
    x += write(after, y) + 0.8 * EM;
  }
}

/** @type {(sheet: Surface, draw: (surface: Surface) => void, area: Area) => void} */
function place({ pen }, draw, { left, top, width, height }) {
  const canvas = make("canvas", {});
  draw(surfaceOf(canvas, { width, height, em: EM }, 1));
  pen.drawImage(canvas, Math.round(left), Math.round(top));
}
