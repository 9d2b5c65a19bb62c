/**
 * The entry of the page. Data flow one way. A control changes the state (`state.js`), which is read for its meaning
 * (`reading.js`) and written to the fields and the address. Workers fit the sample and measure the curves, and all that
 * is drawn or saved comes from one description of the screen (`screen.js`).
 */

import { AddressBar, fromAddress } from "./address.js";
import { dimensionOf, lawOf } from "./content.js";
import { listen, showControls, showMistakes, translate } from "./controls.js";
import { describe, problemKey } from "./curves.js";
import { element, find, write } from "./dom.js";
import { showFigures, showKeys } from "./figures.js";
import { Fitter } from "./fitter.js";
import { Player } from "./player.js";
import { pointAt } from "./pointer.js";
import { read } from "./reading.js";
import { showRow, showTable } from "./readout.js";
import { save } from "./save.js";
import { screenOf } from "./screen.js";
import { applies, etaIsTyped, FIGURES, hasTrees, keysOf, PICTURES, PLOTS, sizeKey, START } from "./state.js";
import { forgetTyping } from "./typing.js";
import { say, whole } from "./words.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Recording} from "./address.js" */
/** @import {Place} from "./pointer.js" */
/** @import {State} from "./state.js" */

let state = START;
let reading = read(state);

// The rest passes with the moment, and is in no address.
/** @type {Place | null} The place that the pointer is trying for x. */
let hovered = null;
/** @type {Note[]} The parts of the address that were not used. */
let addressNotes = [];
/** @type {{formula: string} | null} Set just after Step, with the formula for k that it replaced by a number. */
let stepped = null;
let typedEta = ""; // the reader's own η, once another problem has taken its place
let shownProblem = ""; // the key of the last problem with no mistake, whose curves stay on screen
let saving = false;
let frame = 0;

const address = new AddressBar(arrive);
const fitter = new Fitter(redraw, (done) => element("busy").style.setProperty("--done", `${100 * done}%`));
const player = new Player((m) => update({ m: whole(m) }, "now"), redraw);

/** Take the state from the address. The parameters of other rules are not in it, and stay as they are. */
function arrive() {
  const found = fromAddress(location.hash);
  const inUse = keysOf(found.state).filter((key) => applies(found.state, key) || found.state[key] !== START[key]);
  forgetTyping();
  set({ bins: found.state.bins, ...Object.fromEntries(inUse.map((key) => [key, found.state[key]])) }, null);
  addressNotes = found.notes;
}

/**
 * Apply a change that the reader has made. It pauses Play, unless it only changes how things are shown.
 * @param {Partial<State>} change
 * @param {Recording | null} [how] null if it comes from the address
 */
function set(change, how = "now") {
  /** Return a text that changes with anything that Play depends on. */
  const played = () => JSON.stringify([describe(state, reading)?.key, state.seed, state.m]);
  const before = played();
  if (change.problem && etaIsTyped(state)) typedEta = state.eta;
  update(change, how);
  if (played() !== before) player.pause();
}

/**
 * Change the state, and bring the fields, the address and the figures up with it.
 * @param {Partial<State>} change
 * @param {Recording | null} how
 */
function update(change, how) {
  const { zoom } = state;
  state = { ...state, ...change };
  reading = read(state);
  if (reading.problem) shownProblem = problemKey(state, reading.problem);
  // Enlarging the tree, or a change of language, leaves the newest cut marked.
  if (keysOf(change).some((key) => key !== "zoom" && key !== "lang")) stepped = null;
  addressNotes = [];
  const lang = state.lang === "zh" ? "zh-CN" : "en";
  if (document.documentElement.lang !== lang || !element("title").textContent) {
    document.documentElement.lang = lang;
    translate();
  }
  showControls(state, reading, typedEta);
  if (how) address.record(state, how);
  if (state.zoom !== zoom) requestAnimationFrame(() => keepInView(state.zoom || zoom));
  requestPicture();
}

/**
 * Scroll as little as is needed to show a figure, since on a phone most of them lie off the screen. A plot brings
 * as much of the legend as fits.
 * @param {string} name
 */
function keepInView(name) {
  if (name === "excess" || (PLOTS.includes(name) && state.zoom)) element("curves").scrollIntoView({ block: "nearest" });
  if (name) element(name).scrollIntoView({ block: "nearest" });
}

/** Ask for the picture of the state, with its values at the place that is pointed at. */
function requestPicture() {
  const { x1, x2 } = hovered ?? state;
  const x = lawOf(state.problem).window.map(([low, high], axis) => low + (high - low) * [x1, x2][axis]);
  fitter.request(reading.setting, x);
  element("page").setAttribute("aria-busy", "true");
  redraw();
}

/** Draw in the next frame, once however often this is called. */
function redraw() {
  frame ||= requestAnimationFrame(draw);
}

/** Draw the messages, the buttons and the figures. A picture that was asked for is saved once they are up to date. */
function draw() {
  frame = 0;
  const present = describe(state, reading);
  const curves = player.curvesOf(shownProblem);
  const mistaken = !present || Boolean(fitter.mistake());
  showMistakes({ eta: fitter.mistake(), ...reading.mistakes }, dimensionOf(state.problem));
  write("address-notes", addressNotes.map(({ code, values }) => say(code, values)).join("\n"));
  element("page").classList.toggle("mistaken", mistaken);
  element("page").classList.toggle("outdated", !fitter.isCurrent());
  for (const id of ["play", "save"]) find(id, HTMLButtonElement).disabled = mistaken;
  find("step", HTMLButtonElement).disabled = mistaken || !hasTrees(state.rule) || Boolean(reading.size?.capped);
  find("clear", HTMLButtonElement).disabled = !curves.length;
  element("play").classList.toggle("playing", Boolean(player.playing));
  write("play", say(player.playing ? "explorer.pause" : "explorer.play"));
  if (find("numbers", HTMLDetailsElement).open) showTable(curves);

  const ready = saving && fitter.isCurrent() && !fitter.running;
  if (ready || mistaken) saving = false;
  write("status", status(curves.find(({ key }) => key === present?.key)?.omitted ?? []));
  if (fitter.shown) {
    const screen = screenOf(state, fitter.shown, curves, present, Boolean(stepped) && fitter.isCurrent());
    showRow(screen.row);
    showKeys("curve-keys", screen.legend);
    showFigures({ ...screen.pictures, ...screen.plots });
    if (ready) save(screen, `consist-${state.rule}-m${reading.m}.png`);
  }
  element("page").setAttribute("aria-busy", String(Boolean(fitter.running)));
}

/**
 * Return the line that says what Play, Step and Save are doing, or could not do.
 * @param {number[]} omitted the values of m that the present curve lacks
 */
function status(omitted) {
  const point = player.playing?.point;
  return [
    saving && say("explorer.saving"),
    point && say("explorer.progress", { m: whole(point.m), done: whole(point.done), wanted: whole(point.wanted) }),
    player.note && say(player.note.code, player.note.values),
    stepped?.formula && say("explorer.step_fixed_k", stepped),
    omitted.length && say("explorer.omitted_sizes", { sizes: omitted.map(whole).join("; ") }),
  ]
    .filter(Boolean)
    .join(" ");
}

/** Start or pause Play. */
function togglePlay() {
  const [present, { problem, schedule }] = [describe(state, reading), reading];
  if (player.playing) player.pause();
  else if (present && problem && schedule) {
    void player.play(present, problem, schedule);
    requestAnimationFrame(() => keepInView(state.zoom || "excess"));
  }
  redraw();
}

/** Add one cut to the tree on screen, or to each tree of the forest. If k was a formula, Back brings that back. */
function step() {
  const { schedule, size } = reading;
  if (!schedule || !size) return;
  const formula = typeof schedule.tree === "number" ? (stepped?.formula ?? "") : state.k;
  const how = typeof schedule.tree === "number" ? "now" : "entry";
  set({ [sizeKey(state)]: whole(size.value + 1), zoom: state.zoom && "rule" }, how);
  stepped = reading.size?.capped ? null : { formula };
  requestAnimationFrame(() => keepInView("rule"));
}

/**
 * Try a place for x while the pointer is over it, or with null go back to the place that is kept.
 * @param {Place | null} place
 */
function hover(place) {
  hovered = place;
  if (place) stepped = null;
  requestPicture();
}

/**
 * Keep a place as the point x.
 * @param {Place} place
 */
function keep(place) {
  hovered = null;
  set(place, "soon");
}

listen(() => ({ state, reading, typedEta }), set);
for (const name of PICTURES) pointAt(`${name}-plot`, () => state, keep, hover);
const resizing = new ResizeObserver(redraw);
for (const name of FIGURES) resizing.observe(element(`${name}-plot`));
element("play").onclick = togglePlay;
element("step").onclick = step;
element("save").onclick = () => {
  saving = true;
  redraw();
};
element("clear").onclick = () => {
  player.clear(shownProblem);
  redraw();
};
element("numbers").ontoggle = redraw;
addEventListener("keydown", ({ key }) => key === "Escape" && state.zoom && set({ zoom: "" }));
arrive();
