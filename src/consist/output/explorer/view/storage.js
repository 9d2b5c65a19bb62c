/** The played curves in the tab's own storage, so that they survive a reload, and leaving the page and coming back. */

import { CONTENT } from "./content.js";

/** @import {Curve} from "./curves.js" */

const KEY = `consist ${CONTENT.version} ${location.pathname}`;

/**
 * Return the curves that this tab has stored. There are none if the browser forbids storage.
 * @returns {Curve[]}
 */
export function storedCurves() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
  } catch {
    return [];
  }
}

/**
 * Store the curves, and return true unless the browser forbids it or has no room.
 * @param {Curve[]} curves
 */
export function storeCurves(curves) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(curves));
    return true;
  } catch {
    return false;
  }
}
