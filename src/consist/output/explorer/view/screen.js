/** What is on screen beside the controls, as data. The page and a saved picture are both drawn from it. */

import { charts, legend } from "./charts.js";
import { problemById } from "./content.js";
import { curveName } from "./curves.js";
import { pictures } from "./pictures.js";
import { rowAtX } from "./readout.js";
import { PICTURES, PLOTS } from "./state.js";
import { spoken, whole } from "./words.js";

/** @import {Picture} from "../model/picture.js" */
/** @import {Probe} from "../model/probe.js" */
/** @import {Curve, Description} from "./curves.js" */
/** @import {Figure} from "./figures.js" */
/** @import {State} from "./state.js" */

/** @typedef {ReturnType<typeof screenOf>} Screen */

/**
 * Return the visible figures, the row at x and the legend of the curves, with a heading that names their settings.
 * @param {State} state
 * @param {{picture: Picture, probe: Probe}} sample the one that the pictures show
 * @param {Curve[]} curves that have been played on this problem
 * @param {Description | null} present the curve that Play would measure now
 * @param {boolean} stepped whether to mark the newest cut
 */
export function screenOf(state, { picture, probe }, curves, present, stepped) {
  const { name, law_name, sizes } = problemById(state.problem);
  const all = { ...pictures(picture, probe, stepped), ...charts(sizes, curves, picture) };
  /**
   * Return those of the figures that are visible, by name. An enlarged figure hides all the others.
   * @type {(names: string[]) => Record<string, Figure>}
   */
  const visible = (names) =>
    Object.fromEntries(names.filter((one) => !state.zoom || one === state.zoom).map((one) => [one, all[one]]));
  return {
    heading: `${present ? curveName(present) : ""} · m = ${whole(picture.setting.m)}`,
    subheading: `${state.eta.trim() ? `η(x) = ${state.eta}` : spoken(name)} · ${spoken(law_name)}`,
    pictures: visible(PICTURES),
    row: PLOTS.includes(state.zoom) ? [] : rowAtX(probe, picture.setting),
    plots: visible(PLOTS),
    legend: PICTURES.includes(state.zoom) ? [] : legend(curves, present, picture.setting.m, state.zoom),
  };
}
