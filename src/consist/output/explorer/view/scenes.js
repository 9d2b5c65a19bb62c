/** The guided scenes. A story is told only while the settings that it speaks of hold. */

import { agrees, choosing } from "./state.js";

/** @import {State} from "./state.js" */

/** @typedef {{name: string, about: Partial<State>[], start: Partial<State>}} Scene It is about any one of `about`. */

const WAVE = { ...choosing("wave"), bins: "", bootstrap: false };

/** @type {Scene[]} */
export const SCENES = [
  { name: "question", about: [{ rule: "partition", k: "m^0.7" }], start: { m: 500 } },
  { name: "few", about: [{ rule: "partition", k: "8" }], start: { m: 500 } },
  { name: "many", about: [{ rule: "partition", k: "m" }], start: { m: 200 } },
  { name: "root", about: [{ rule: "partition", k: "m^0.5" }], start: { m: 2000 } },
  {
    name: "grow",
    about: Array.from({ length: 31 }, (_, k) => ({ rule: "random_tree", k: String(k) })),
    start: { m: 200, seed: 9 },
  },
  {
    name: "forest",
    about: [
      { rule: "random_forest", k: "m^0.6", trees: 25 },
      { rule: "random_tree", k: "m^0.6" },
    ],
    start: { m: 2000 },
  },
  {
    name: "nearest",
    about: [
      { rule: "knn", neighbors: "1" },
      { rule: "knn", neighbors: "m^0.5" },
    ],
    start: { m: 200 },
  },
];

/** @param {Scene} scene */
export const opening = ({ about, start }) => ({ ...WAVE, ...about[0], ...start });

/** @param {State} state */
export const sceneOf = (state) => SCENES.find(({ about }) => about.some((part) => agrees(state, { ...WAVE, ...part })));
