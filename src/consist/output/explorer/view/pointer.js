/** Choosing x on a picture: pointing tries a place, a click or a touch keeps it, and the arrow keys move it. */

import { element } from "./dom.js";
import { sizeOf } from "./figures.js";
import { frameOf } from "./frame.js";
import { lawOf } from "./content.js";

/** @import {State} from "./state.js" */

/** @typedef {Pick<State, "x1" | "x2">} Place */

/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const [SHORT_STEP, LONG_STEP] = [0.01, 0.1]; // of an arrow key, without and with Shift
const PLACES = 1000; // along each axis

/**
 * Return the nearest place strictly inside the picture, as a fraction with three decimals.
 * @param {number} fraction
 */
const inside = (fraction) => Math.min(Math.max(Math.round(PLACES * fraction), 1), PLACES - 1) / PLACES;

/**
 * Make the pointer and the arrow keys choose x on a picture.
 * @param {string} id of a picture
 * @param {() => State} current
 * @param {(place: Place) => void} keep
 * @param {(place: Place | null) => void} hover
 */
export function pointAt(id, current, keep, hover) {
  const plot = element(id);
  /**
   * Return the place in the picture that the pointer is over, or null if it is outside.
   * @param {MouseEvent} event
   */
  const placeOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = frameOf(sizeOf(plot), lawOf(current().problem).window);
    const corner = plot.getBoundingClientRect();
    const [x1, x2] = [(clientX - corner.left - left) / width, 1 - (clientY - corner.top - top) / height];
    return Math.min(x1, x2) >= 0 && Math.max(x1, x2) <= 1 ? { x1: inside(x1), x2: inside(x2) } : null;
  };
  plot.onpointermove = (event) => hover(placeOf(event));
  plot.onpointerleave = () => hover(null);
  plot.onclick = (event) => {
    const place = placeOf(event);
    if (place) keep(place);
  };
  plot.onkeydown = (event) => {
    const [arrow, step, { x1, x2 }] = [ARROWS[event.key], event.shiftKey ? LONG_STEP : SHORT_STEP, current()];
    if (!arrow || event.altKey) return;
    event.preventDefault();
    keep({ x1: inside(x1 + step * arrow[0]), x2: inside(x2 + step * arrow[1]) });
  };
}
