/** A log-log plot against m. */

import { dot } from "./keys.js";
import { FAINT, MUTED } from "./palette.js";
import { fill, polyline, stroke, text, within } from "./pen.js";
import { powerOfTen } from "./words.js";

/** @import {Shape} from "./palette.js" */
/** @import {Surface} from "./pen.js" */

/** @typedef {{m: number, y: number, low: number, high: number, doubt?: string}} Point */
/** @typedef {{colour: string, shape: Shape, dashed?: boolean, band?: boolean, points: Point[]}} Series */
/**
 * @typedef {object} Plot
 * @property {number[]} sizes the range of m
 * @property {number[]} usual values that the upright axis covers even with no data
 * @property {boolean} counts whether the values are whole numbers, so that 0 needs a place
 * @property {Series[]} series
 * @property {{m: number, y?: number}} now the m of the pictures, and their own value
 * @property {string} prompt shown in the middle
 */

const ZERO = 0.25; // where a count of 0 is drawn

/**
 * @param {Surface} surface
 * @param {Plot} plot
 */
export function drawPlot(surface, { sizes, usual, counts, series, now, prompt }) {
  const { em } = surface;
  const area = { left: 2.5 * em, top: 0.4 * em, width: surface.width - 3.7 * em, height: surface.height - 1.8 * em };
  const [right, bottom] = [area.left + area.width, area.top + area.height];
  const points = series.flatMap((one) => one.points);
  const values = [...usual, ...points.flatMap(({ y, high }) => [y, high]), now.y ?? 0].filter((value) => value > 0);
  const across = logAxis([...sizes, now.m], area.left, right);
  const up = logAxis(values, bottom, area.top);
  /** @param {number} value */
  const y = (value) => (value > 0 ? up.at(value) : counts ? up.at(ZERO) : bottom);

  for (const { value, label } of [...up.ticks(1.2 * em), ...(counts ? [{ value: 0, label: "0" }] : [])]) {
    if (counts && value > 0 && value < 1) continue;
    stroke(
      surface,
      polyline([
        [area.left, y(value)],
        [right, y(value)],
      ]),
      { colour: FAINT, width: 0.06 },
    );
    text(surface, label, area.left - 0.3 * em, y(value), { align: "right", colour: MUTED });
  }
  for (const { value, label } of across.ticks(2.2 * em)) {
    stroke(
      surface,
      polyline([
        [across.at(value), area.top],
        [across.at(value), bottom],
      ]),
      { colour: FAINT, width: 0.06 },
    );
    text(surface, label, across.at(value), bottom + 0.8 * em, { colour: MUTED });
  }
  stroke(
    surface,
    polyline([
      [area.left, area.top],
      [area.left, bottom],
      [right, bottom],
    ]),
    { colour: MUTED, width: 0.07 },
  );
  text(surface, "m", right + 0.3 * em, bottom, { align: "left" });

  within(surface, area, () => {
    stroke(
      surface,
      polyline([
        [across.at(now.m), area.top],
        [across.at(now.m), bottom],
      ]),
      { colour: "#1c233014", width: 0.7 },
    );
    for (const one of series) drawSeries(surface, one, across.at, y);
    if (now.y) dot(surface, across.at(now.m), y(now.y), { shape: "cross", colour: MUTED });
  });
  if (prompt) {
    text(surface, prompt, area.left + area.width / 2, area.top + area.height / 2, { size: 0.9, most: area.width - em });
  }
}

/** @type {(surface: Surface, series: Series, x: (m: number) => number, y: (value: number) => number) => void} */
function drawSeries(surface, { colour, shape, dashed, band, points }, x, y) {
  /** @type {(these: Point[], name: "y" | "low" | "high") => number[][]} */
  const along = (these, name) => these.map((point) => [x(point.m), y(point[name])]);
  const placed = points.filter((point) => point.doubt !== "zero");
  if (band) fill(surface, polyline([...along(points, "low"), ...along(points, "high").reverse()]), `${colour}22`);
  stroke(surface, polyline(along(placed, "y")), { colour, dashed, width: dashed ? 0.1 : 0.13 });
  for (const point of points) {
    const [left, cap] = [x(point.m), 0.25 * surface.em];
    if (point.doubt === "zero") {
      if (point.high > 0) dot(surface, left, y(point.high), { shape: "down", colour, hollow: true });
      continue;
    }
    if (!band) {
      const bar = polyline([
        [left, y(point.low)],
        [left, y(point.high)],
      ]);
      for (const end of [point.low, point.high])
        polyline(
          [
            [left - cap, y(end)],
            [left + cap, y(end)],
          ],
          bar,
        );
      stroke(surface, bar, { colour, width: 0.08 });
    }
    dot(surface, left, y(point.y), { shape, colour, hollow: Boolean(point.doubt) });
  }
}

/**
 * @param {number[]} values that it must cover
 * @param {number} start
 * @param {number} end on the surface
 */
function logAxis(values, start, end) {
  const [least, most] = [Math.log10(Math.min(...values)), Math.log10(Math.max(...values))];
  const pad = 0.05 * (most - least) + 0.02;
  const decade = (end - start) / (most - least + 2 * pad);
  return {
    at: (/** @type {number} */ value) => start + (Math.log10(value) - least + pad) * decade,
    /** @param {number} room the least distance between two labels */
    ticks(room) {
      const every = Math.max(Math.ceil(room / Math.abs(decade)), 1);
      const steps = most - least < 1.5 && 0.3 * Math.abs(decade) > room ? [1, 2, 5] : [1];
      const found = [];
      for (let power = every * Math.floor((least - pad) / every); power <= most + pad; power += every) {
        for (const step of steps) {
          const value = Number(`${step}e${power}`);
          const label = Math.abs(power) <= 2 ? String(value) : `${step > 1 ? `${step}×` : ""}${powerOfTen(power)}`;
          found.push({ value, label });
        }
      }
      return found.filter(({ value }) => Math.log10(value) >= least - pad && Math.log10(value) <= most + pad);
    },
  };
}
