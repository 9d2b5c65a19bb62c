/** The entry of the page. Data flow one way: controls → state → workers → figures. */

import { noteOf } from "../model/mistake.js";
import { charts, curveKeys, curveName } from "./charts.js";
import { listen, showControls, translate } from "./controls.js";
import { element, find, write } from "./dom.js";
import { showFigures, showKeys } from "./figures.js";
import { problemById } from "./content.js";
import { pictures } from "./pictures.js";
import { Player, traceKey } from "./player.js";
import { pointAt } from "./pointer.js";
import { showProbe, showTable } from "./readout.js";
import { save } from "./save.js";
import { problemOf, scheduleOf } from "./schedule.js";
import { agrees, FIGURES, fromAddress, toAddress } from "./state.js";
import { Viewer } from "./viewer.js";
import { say, spoken, whole } from "./words.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Place} from "./pointer.js" */
/** @import {State} from "./state.js" */

const ADDRESS_DELAY = 200; // ms; browsers limit how often the address may change

let state = fromAddress(location.hash);
let reading = read();
/** @type {Place | null} */
let hovered = null;
let stepped = false;
let [frame, addressTimer] = [0, 0];

const viewer = new Viewer(redraw, (done) => element("busy").style.setProperty("--done", `${100 * done}%`));
const player = new Player((m) => update({ m }), redraw);

/** The state's two formulas, each as what it means or as its mistake. */
function read() {
  /** @type {<T>(make: () => T) => [T, null] | [null, Note]} */
  const attempt = (make) => {
    try {
      return [make(), null];
    } catch (error) {
      return [null, noteOf(error)];
    }
  };
  const [problem, etaMistake] = attempt(() => problemOf(state));
  const [sized, sizeMistake] = attempt(() => {
    const schedule = scheduleOf(state);
    return { schedule, count: schedule.at(state.m).value };
  });
  return { problem, schedule: sized?.schedule ?? null, count: sized?.count, etaMistake, sizeMistake };
}

/**
 * A change that the reader has made. It pauses Play, unless it only changes how things are shown.
 * @param {Partial<State>} change
 */
function set(change) {
  const { problem, eta, m, seed } = state;
  const next = { ...state, ...change };
  if (!agrees(next, { problem, eta })) player.clear();
  else if (!agrees(next, { m, seed }) || traceKey(next) !== traceKey(state)) player.pause();
  update(change);
}

/** @param {Partial<State>} change */
function update(change) {
  state = { ...state, ...change };
  reading = read();
  stepped = false;
  const lang = state.lang === "zh" ? "zh-CN" : "en";
  if (document.documentElement.lang !== lang || !element("title").textContent) {
    document.documentElement.lang = lang;
    translate();
  }
  showControls(state, reading.schedule);
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", toAddress(state)), ADDRESS_DELAY);
  look();
}

function look() {
  const { problem, schedule } = reading;
  const { x1, x2 } = hovered ?? state;
  if (problem && schedule) {
    const x = problem.law.window.map(([low, high], axis) => low + (high - low) * [x1, x2][axis]);
    viewer.show(schedule.setting(problem, state.m), x);
  }
  element("page").setAttribute("aria-busy", "true");
  redraw();
}

function redraw() {
  frame ||= requestAnimationFrame(draw);
}

function figures() {
  const { shown } = viewer;
  return {
    ...(shown && pictures(shown.picture, shown.probe, stepped)),
    ...charts(state, reading.schedule, player.traces, shown?.picture),
  };
}

function draw() {
  frame = 0;
  const mistakes = { eta: reading.etaMistake ?? viewer.mistake, size: reading.sizeMistake };
  const stale = Boolean(mistakes.eta ?? mistakes.size);
  for (const [id, mistake] of Object.entries(mistakes)) {
    write(`${id}-mistake`, mistake ? say(mistake.code, mistake.values) : "");
    element(id).setAttribute("aria-invalid", String(Boolean(mistake)));
  }
  element("page").classList.toggle("stale", stale);
  element("page").dataset.zoom = state.zoom;
  for (const name of FIGURES) element(`${name}-zoom`).setAttribute("aria-pressed", String(name === state.zoom));
  for (const id of ["play", "save"]) find(id, HTMLButtonElement).disabled = stale;
  find("clear", HTMLButtonElement).disabled = !player.traces.length;
  element("play").classList.toggle("playing", Boolean(player.playing));
  write("play", say(player.playing ? "explorer.pause" : "explorer.play"));
  write("status", status());

  if (viewer.shown) showProbe(viewer.shown.probe, viewer.shown.picture.setting);
  if (find("numbers", HTMLDetailsElement).open) showTable(player.traces);
  showKeys("curve-keys", curveKeys(player.traces));
  showFigures(figures());
  element("page").setAttribute("aria-busy", String(Boolean(viewer.running)));
}

function status() {
  const stage = player.playing?.stage;
  const omitted = player.traces.find((trace) => trace.key === traceKey(state))?.omitted;
  if (player.mistake) return say(player.mistake.code, player.mistake.values);
  if (stage) return say("explorer.progress", { done: whole(stage.replicates.length), wanted: whole(stage.wanted) });
  return omitted?.length ? say("explorer.omitted_sizes", { sizes: omitted.map(whole).join("; ") }) : "";
}

/** One more cut. If the rule is not yet a tree with a fixed k, its first. */
function step() {
  const growing = state.rule === "random_tree" && reading.schedule?.fixed;
  set({ rule: "random_tree", k: String(growing ? (reading.count ?? 0) + 1 : 1) });
  stepped = true;
}

function savePicture() {
  const all = figures();
  const setting = viewer.shown?.picture.setting;
  const problem = problemById(state.problem);
  const eta = state.eta ? `η(x) = ${state.eta}` : spoken(problem.name);
  const heading = [`${curveName(state)} · m = ${whole(setting?.m ?? state.m)}`, `${eta} · ${spoken(problem.lawName)}`];
  const rows = [
    { names: FIGURES.slice(0, 3), height: 690, keys: [] },
    { names: player.traces.length || state.zoom ? FIGURES.slice(3) : [], height: 430, keys: curveKeys(player.traces) },
  ].map(({ names, height, keys }) => ({
    figures: names.filter((name) => name in all && [name, ""].includes(state.zoom)).map((name) => all[name]),
    height: state.zoom ? 938 - (keys.length ? 67 : 0) : height,
    keys,
  }));
  save(
    heading,
    rows.filter((row) => row.figures.length),
    `consist-${state.rule}-m${state.m}.png`,
  );
}

listen(() => state, set);
for (const name of FIGURES.slice(0, 3)) {
  /** @param {Place | null} place */
  const hover = (place) => {
    hovered = place;
    stepped &&= !place;
    look();
  };
  /** @param {Place} place */
  const keep = (place) => {
    hovered = null;
    set(place);
  };
  pointAt(`${name}-plot`, () => state, keep, hover);
}
const resizing = new ResizeObserver(redraw);
for (const name of FIGURES) {
  element(`${name}-zoom`).onclick = () => set({ zoom: state.zoom === name ? "" : name });
  resizing.observe(element(`${name}-plot`));
}
element("play").onclick = () => {
  if (player.playing) player.pause();
  else {
    void player.play(state);
    // On a phone the plots lie below the controls.
    for (const name of ["count", "excess"]) element(name).scrollIntoView({ block: "nearest" });
  }
  redraw();
};
element("clear").onclick = () => {
  player.clear();
  redraw();
};
element("step").onclick = step;
element("save").onclick = savePicture;
element("numbers").ontoggle = redraw;
addEventListener("keydown", ({ key }) => key === "Escape" && state.zoom && set({ zoom: "" }));
addEventListener("hashchange", () => set(fromAddress(location.hash)));
update({});
