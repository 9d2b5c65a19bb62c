/** A log-log plot against m. A value of 0 has a row of its own, below a break in the axis. */

import { dot } from "./keys.js";
import { FAINT, INK, MUTED } from "./palette.js";
import { fill, line, polyline, stroke, text, within } from "./pen.js";
import { powerOfTen } from "./words.js";

/** @import {Shape} from "./palette.js" */
/** @import {Surface} from "./pen.js" */

/** @typedef {{m: number, y: number, low: number, high: number, hollow?: boolean}} Point */
/** @typedef {{colour: string, shape: Shape, dashed?: boolean, band?: boolean, points: Point[]}} Series */
/**
 * @typedef {object} Plot
 * @property {number[]} sizes values of m that the level axis covers even with no data
 * @property {number[]} usual likewise for the upright axis
 * @property {Series[]} series
 * @property {{m: number, y?: number}} now the m of the pictures, and their own value
 * @property {string} prompt shown in the middle
 */

// Lengths, in ems.
const MARGIN = { left: 2.5, right: 1.2, top: 0.4, bottom: 1.4 };
const ZERO_ROW = { height: 1.3, centre: 0.45 }; // from the bottom
const LABEL = { height: 1.2, width: 2.2 };
const CAP = 0.25; // half the width of an error bar

const PADDING = 0.05; // of an axis's range, at each end
const GRID = { colour: FAINT, width: 0.06 };

/**
 * Draw a plot with its axes.
 * @param {Plot} plot
 * @param {Surface} surface
 */
export function drawPlot({ sizes, usual, series, now, prompt }, surface) {
  const { em } = surface;
  const [left, right] = [MARGIN.left * em, surface.width - MARGIN.right * em];
  const [top, bottom] = [MARGIN.top * em, surface.height - MARGIN.bottom * em];
  const points = series.flatMap((one) => one.points);
  const bandEnds = series.filter(({ band }) => band).flatMap((one) => one.points.map(({ low }) => low));
  const heights = [...usual, ...points.flatMap(({ y, high }) => [y, y && high]), ...bandEnds, now.y ?? usual[0]];
  const hasZero = heights.includes(0);
  const floor = hasZero ? bottom - ZERO_ROW.height * em : bottom;
  const across = logAxis([...sizes, ...points.map(({ m }) => m), now.m], left, right);
  const up = logAxis(heights.filter(Boolean), floor, top);
  const zero = hasZero ? bottom - ZERO_ROW.centre * em : bottom;
  /**
   * Return the place of a value on the upright axis. The lower end of an interval can lie off the axis.
   * @param {number} value
   */
  const y = (value) => (value > 0 ? Math.min(up.at(value), hasZero ? floor : Infinity) : zero);

  for (const { value, label } of [...up.ticks(LABEL.height * em), ...(hasZero ? [{ value: 0, label: "0" }] : [])]) {
    stroke(surface, line(left, y(value), right, y(value)), GRID);
    text(surface, label, left - 0.3 * em, y(value), { align: "right", colour: MUTED });
  }
  for (const { value, label } of across.ticks(LABEL.width * em)) {
    stroke(surface, line(across.at(value), top, across.at(value), bottom), GRID);
    text(surface, label, across.at(value), bottom + 0.8 * em, { colour: MUTED });
  }
  const axes = line(left, bottom, right, bottom, line(left, top, left, floor));
  if (hasZero) line(left, floor + 0.35 * em, left, bottom, axes);
  stroke(surface, axes, { colour: MUTED, width: 0.07 });
  text(surface, "m", right + 0.3 * em, bottom, { align: "left" });

  within(surface, { left, top, width: right - left, height: bottom - top }, () => {
    stroke(surface, line(across.at(now.m), top, across.at(now.m), bottom), { colour: `${INK}14`, width: 0.7 });
    for (const one of series) drawSeries(surface, one, across.at, y);
    if (now.y !== undefined) dot(surface, across.at(now.m), y(now.y), { shape: "cross", colour: MUTED });
  });
  if (prompt) text(surface, prompt, (left + right) / 2, (top + bottom) / 2, { size: 0.9, most: right - left - em });
}

/**
 * Draw one series, with a band or with error bars. A mean of 0 has no bar, since its upper limit only reflects the
 * number of replicates.
 * @type {(surface: Surface, series: Series, x: (m: number) => number, y: (value: number) => number) => void}
 */
function drawSeries(surface, { colour, shape, dashed, band, points }, x, y) {
  /**
   * Return the places of the points, or of one end of their intervals.
   * @param {"y" | "low" | "high"} name
   */
  const along = (name) => points.map((point) => [x(point.m), y(point[name])]);
  if (band) fill(surface, polyline([...along("low"), ...along("high").reverse()]), `${colour}22`);
  stroke(surface, polyline(along("y")), { colour, dashed, width: dashed ? 0.1 : 0.13 });
  for (const point of points) {
    const [left, cap] = [x(point.m), CAP * surface.em];
    if (!band && point.y > 0) {
      const bar = line(left, y(point.low), left, y(point.high));
      for (const end of [point.low, point.high]) line(left - cap, y(end), left + cap, y(end), bar);
      stroke(surface, bar, { colour, width: 0.08 });
    }
    dot(surface, left, y(point.y), { shape, colour, hollow: point.hollow });
  }
}

/**
 * Return a logarithmic axis that covers the values, and at least a factor of 10 so that it has a label.
 * @param {number[]} values
 * @param {number} start
 * @param {number} end on the surface
 */
function logAxis(values, start, end) {
  const [least, most] = [Math.log10(Math.min(...values)), Math.log10(Math.max(...values))];
  const pad = Math.max(PADDING * (most - least), (1 + 2 * PADDING - (most - least)) / 2);
  const [low, high] = [least - pad, most + pad];
  const decade = (end - start) / (high - low);
  return {
    /**
     * Return the place of a value on the surface.
     * @param {number} value
     */
    at: (value) => start + (Math.log10(value) - low) * decade,
    /**
     * Return the round values that get a label.
     * @param {number} room the least distance between two labels
     */
    ticks(room) {
      const every = Math.max(Math.ceil(room / Math.abs(decade)), 1);
      const steps = most - least < 1.5 && Math.log10(2) * Math.abs(decade) > room ? [1, 2, 5] : [1];
      const found = [];
      for (let power = every * Math.floor(low / every); power <= high; power += every) {
        for (const step of steps) {
          const value = Number(`${step}e${power}`);
          const label = Math.abs(power) <= 2 ? String(value) : `${step > 1 ? `${step}×` : ""}${powerOfTen(power)}`;
          found.push({ value, label });
        }
      }
      return found.filter(({ value }) => Math.log10(value) >= low && Math.log10(value) <= high);
    },
  };
}
