/** What is marked in a picture: the point x, its cell, and a tree's newest cut. All lie below the training points. */

import { drawnKey, lineKey } from "./keys.js";
import { INK } from "./palette.js";
import { line, marker, rectangle, stroke } from "./pen.js";
import { say } from "./words.js";

/** @import {Box} from "../model/law.js" */
/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Frame} from "./frame.js" */
/** @import {Surface} from "./pen.js" */

const OUTLINED_TREES = 25; // the most cells of x that a forest shows
const SMALL = 1.2; // ems; a cell or a cut that is shorter than this is easily missed
const SIGHT = { gap: 0.35, arm: 0.45 }; // ems from x to each arm of its cross, and along the arm
const CELL = { width: 0.1, halo: true };
const CUT = { width: 0.24, halo: true };

/**
 * Return four arms that point at a place, and leave it free.
 * @type {(x: number, y: number, gap: number, arm: number) => Path2D}
 */
function sight(x, y, gap, arm) {
  const path = new Path2D();
  for (const side of [-1, 1]) {
    line(x + side * gap, y, x + side * (gap + arm), y, path);
    line(x, y + side * gap, x, y + side * (gap + arm), path);
  }
  return path;
}

/**
 * Mark the point x. The arms of the mark stand clear of a small cell, which they would hide.
 * @type {(surface: Surface, frame: Frame, probe: Probe) => void}
 */
export function pointX(surface, frame, { x, boxes }) {
  const { em } = surface;
  const [left, top] = [frame.x(x[0]), frame.y(frame.onLine ? 0.5 : x[1])];
  const cell = frame.area(boxes[0]);
  const across = Math.max(left - cell.left, cell.left + cell.width - left);
  const up = frame.onLine ? 0 : Math.max(top - cell.top, cell.top + cell.height - top);
  const reach = Math.max(across, up) < SMALL * em ? Math.max(across, up) : 0;
  stroke(surface, sight(left, top, reach + SIGHT.gap * em, SIGHT.arm * em), { width: 0.14, halo: true });
}

/**
 * Outline the cell of x, or its disc of neighbours. The cells of a forest's other trees are faint.
 * @type {(surface: Surface, frame: Frame, picture: Picture, probe: Probe) => void}
 */
export function cellOfX(surface, frame, { setting }, { x, boxes: [own, ...others] }) {
  for (const box of frame.onLine ? [] : others.slice(0, OUTLINED_TREES - 1)) {
    stroke(surface, rectangle(frame.area(box)), { colour: `${INK}48`, width: 0.05 });
  }
  const outline = new Path2D();
  if (setting.rule === "knn" && !frame.onLine) {
    const [across, up] = frame.window.map(([low, high], axis) => (own[axis][1] - x[axis]) / (high - low));
    outline.ellipse(frame.x(x[0]), frame.y(x[1]), across * frame.width, up * frame.height, 0, 0, 2 * Math.PI);
  } else {
    rectangle(frame.area(own), outline);
  }
  stroke(surface, outline, CELL);
}

/**
 * Return the part of the newest cut that lies in the picture, as a box with no thickness, or null if none does.
 * @param {Picture} picture
 * @returns {Box | null}
 */
export function visibleCut({ lastCut, setting }) {
  if (!lastCut) return null;
  const { window } = setting.problem.law;
  /** @type {Box} */
  const cut = lastCut.halves[0].map(([low, high], axis) => [
    Math.max(axis === lastCut.axis ? high : low, window[axis][0]),
    Math.min(high, window[axis][1]),
  ]);
  return cut.every(([low, high]) => low <= high) ? cut : null;
}

/**
 * Outline the leaf that was picked, and draw the cut through it. A short cut is also circled.
 * @type {(surface: Surface, frame: Frame, picture: Picture) => void}
 */
export function newestCut(surface, frame, picture) {
  const [cut, halves] = [visibleCut(picture), picture.lastCut?.halves];
  if (!cut || !halves) return;
  const leaf = frame.area(halves[0].map(([low], axis) => [low, halves[1][axis][1]]));
  const { left, top, width, height } = frame.area(cut);
  stroke(surface, rectangle(leaf), { ...CELL, dashed: true });
  stroke(surface, line(left, top, left + width, top + height), CUT);
  if (width + height >= SMALL * surface.em) return;
  stroke(surface, marker("circle", left + width / 2, top + height / 2, SMALL * surface.em), CELL);
}

/** Return the key of the point x. */
export const pointKey = () =>
  drawnKey("x", (surface) => {
    const { em } = surface;
    stroke(surface, sight(em / 2, em / 2, 0.2 * em, 0.22 * em), { width: 0.12 });
  });

/**
 * Return the key of the cell of x.
 * @param {Picture} picture
 */
export function cellKey({ setting: { rule, trees, problem } }) {
  const round = rule === "knn" && problem.d === 2;
  return drawnKey(
    trees > 1 ? say("explorer.cell_in_each_tree") : round ? say("explorer.disc_of_x") : "Ω(x)",
    (surface) => {
      const { em } = surface;
      stroke(surface, marker(round ? "circle" : "square", em / 2, em / 2, 0.38 * em), { width: CELL.width });
    },
  );
}

/**
 * Return the key of the newest cut, which says so if the cut cannot be seen.
 * @param {Picture} picture
 */
export function cutKey(picture) {
  if (!visibleCut(picture)) return { text: "", marks: [{ text: say("explorer.cut_outside"), met: false }] };
  const words = say("explorer.newest_cut");
  return lineKey(picture.setting.trees > 1 ? say("explorer.in_first_tree", { words }) : words, { width: CUT.width });
}
