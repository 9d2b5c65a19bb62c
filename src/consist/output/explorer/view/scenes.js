/** The guided scenes. A scene's story is told only while the settings that it speaks of hold. */

import { agrees, choosingProblem } from "./state.js";

/** @import {State} from "./state.js" */

/**
 * @typedef {object} Scene
 * @property {string} name
 * @property {Partial<State>[]} about its story is true of any one of these, and it opens on the first
 * @property {Partial<State>} start what else it sets when it opens
 * @property {string} [figure] the one that its story needs, which takes the place of any other that is enlarged
 */

const WAVE = { ...choosingProblem("wave"), bins: null, bootstrap: false };
const STEPS = 30; // the story of growing a tree is told up to this many cuts

/** @type {Scene[]} */
export const SCENES = [
  { name: "question", about: [{ rule: "partition", k: "m^0.7" }], start: { m: "500" } },
  { name: "few", about: [{ rule: "partition", k: "8" }], start: { m: "500" } },
  { name: "many", about: [{ rule: "partition", k: "m" }], start: { m: "200" } },
  { name: "root", about: [{ rule: "partition", k: "m^0.5" }], start: { m: "2,000" } },
  {
    name: "grow",
    about: Array.from({ length: STEPS + 1 }, (_, k) => ({ rule: "random_tree", k: String(k) })),
    start: { m: "200", seed: 9 }, // the first cuts of this seed's tree are all wide enough to see
    figure: "rule",
  },
  {
    name: "forest",
    about: [
      { rule: "random_forest", k: "m^0.6", trees: "25" },
      { rule: "random_tree", k: "m^0.6" },
    ],
    start: { m: "2,000" },
  },
  {
    name: "nearest",
    about: [
      { rule: "knn", neighbors: "1" },
      { rule: "knn", neighbors: "m^0.5" },
    ],
    start: { m: "200" },
  },
];

/**
 * Return the change that opens a scene.
 * @type {(scene: Scene, state: State) => Partial<State>}
 */
export function opening({ about, start, figure }, { zoom }) {
  return { ...WAVE, ...about[0], ...start, zoom: zoom && (figure ?? zoom) };
}

/**
 * Return the scene whose story is true of the state, if there is one.
 * @param {State} state
 */
export const sceneOf = (state) => SCENES.find(({ about }) => about.some((part) => agrees(state, { ...WAVE, ...part })));
