/** The controls: what each one changes, and how they show the state. */

import { count } from "../model/evaluate.js";
import { noteOf } from "../model/mistake.js";
import { parseSchedule } from "../model/parse.js";
import { plainFormula } from "../model/spelling.js";
import { element, find, input, make, write } from "./dom.js";
import { CONTENT, problemById } from "./content.js";
import { opening, sceneOf, SCENES } from "./scenes.js";
import { sizeKey } from "./schedule.js";
import { agrees, choosing, RULES } from "./state.js";
import { say, spoken, whole } from "./words.js";

/** @import {Schedule} from "./schedule.js" */
/** @import {State} from "./state.js" */

const TYPING = 350; // ms of quiet after which a formula is read
const SLIPPED_POWER = /m\^(\d) ?\/ ?(1?\d|d)(?![\w.])/; // m^2/3, which is mostly meant as m^(2/3)

/** The values at which a slider stops: every whole number to 10, and then twelve round ones to each factor of 10. */
const STOPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].concat(
  ...[1, 10, 100, 1e3, 1e4, 1e5].map((unit) => [10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80].map((n) => n * unit)),
);

/** @param {string} id */
const select = (id) => find(id, HTMLSelectElement);

/**
 * @param {() => State} current
 * @param {(change: Partial<State>) => void} set
 */
export function listen(current, set) {
  /** @type {(id: string, event: string, change: (field: HTMLInputElement) => Partial<State>) => void} */
  const on = (id, event, change) => input(id).addEventListener(event, () => set(change(input(id))));
  /** @param {string} formula */
  const sized = (formula) => ({ [sizeKey(current())]: formula });
  const tied = () => sized(`m^${input("exponent").value}`);

  const buttons = SCENES.map((scene) => {
    const onclick = () => {
      input("exponent").value = input("exponent").defaultValue; // the stories that say to tie k mean √m
      set(opening(scene));
    };
    return make("button", { id: `scene-${scene.name}`, onclick });
  });
  element("scenes").append(...buttons);
  element("scene-config").onclick = () => set(curveState(0));
  element("lang").onclick = () => set({ lang: current().lang === "en" ? "zh" : "en" });
  element("resample").onclick = () => set({ seed: (current().seed + 1) % 2 ** 32 });
  select("curve").onchange = () => set({ ...curveState(Number(select("curve").value)), m: current().m });
  select("problem").onchange = () => set(choosing(select("problem").value));
  for (const rule of RULES) on(`rule-${rule}`, "change", () => ({ rule }));
  on("bootstrap", "change", (box) => ({ bootstrap: box.checked }));

  on("m-slider", "input", (slider) => ({ m: STOPS[slider.valueAsNumber] }));
  on("trees-slider", "input", (slider) => ({ trees: STOPS[slider.valueAsNumber] }));
  on("size-slider", "input", (slider) => sized(String(STOPS[slider.valueAsNumber])));
  on("exponent", "input", tied);
  on("tie", "change", (box) => (box.checked ? tied() : sized(input("size-slider").dataset.count ?? "1")));
  on("m", "change", (field) => ({ m: typedCount(field, CONTENT.limits.m) ?? current().m }));
  on("trees", "change", (field) => ({ trees: typedCount(field, CONTENT.limits.trees) ?? current().trees }));
  typing(input("eta"), (eta) => set({ eta }));
  typing(input("size"), (formula) => set(sized(formula || " "))); // an empty `bins` would hand the field over to k
}

/** @param {number} index */
function curveState(index) {
  const { state } = CONTENT.curves[index];
  return { ...choosing(state.problem ?? ""), ...state };
}

/**
 * Read a field once the typing pauses, and never in the middle of a word that an input method is composing.
 * @param {HTMLInputElement} field
 * @param {(text: string) => void} read
 */
function typing(field, read) {
  let timer = 0;
  const now = () => {
    clearTimeout(timer);
    if (field.dataset.typing === undefined) return;
    delete field.dataset.typing;
    read(field.value);
  };
  const soon = (/** @type {Event} */ event) => {
    clearTimeout(timer);
    field.dataset.typing = "";
    if (!(event instanceof InputEvent && event.isComposing)) timer = setTimeout(now, TYPING);
  };
  field.addEventListener("input", soon);
  field.addEventListener("compositionend", soon);
  field.addEventListener("change", now);
}

/**
 * A count such as 1e4 or 10,000. If it is none, or is too large, the field says so and nothing changes.
 * @param {HTMLInputElement} field
 * @param {number} most
 */
function typedCount(field, most) {
  let [value, complaint] = [NaN, say("explorer.count_range", { most: whole(most) })];
  try {
    value = Number(parseSchedule(field.value.normalize("NFKC").replace(/,(?=\d{3}\b)/g, ""), 1, CONTENT.grammar));
  } catch (error) {
    const { code, values } = noteOf(error);
    complaint = say(code, values);
  }
  const valid = value >= 1 && value <= most;
  field.setCustomValidity(valid ? "" : complaint);
  field.reportValidity();
  return valid ? count(value) : null;
}

/** Put every fixed text into the page's language. */
export function translate() {
  for (const node of document.querySelectorAll("[data-say]"))
    node.textContent = say(node.getAttribute("data-say") ?? "");
  for (const node of document.querySelectorAll("[data-label]")) {
    for (const name of ["aria-label", "title"]) node.setAttribute(name, say(node.getAttribute("data-label") ?? ""));
  }
  document.title = CONTENT.title || say("explorer.title");
  write("title", document.title);
  for (const { name } of SCENES) write(`scene-${name}`, say(`explorer.scene_${name}`));
  const groups = [2, 1].map((d) => {
    const problems = CONTENT.problems.filter((problem) => problem.d === d);
    return make("optgroup", { label: `d = ${d}` }, ...problems.map(({ id, name }) => new Option(spoken(name), id)));
  });
  select("problem").replaceChildren(...groups);
  select("curve").replaceChildren(...CONTENT.curves.map(({ label }, i) => new Option(label, String(i))));
  element("omissions").replaceChildren(...CONTENT.omissions.map((wording) => make("li", {}, spoken(wording))));
}

/**
 * @param {State} state
 * @param {Schedule | null} schedule null while its formula has a mistake
 */
export function showControls(state, schedule) {
  const problem = problemById(state.problem);
  const curve = CONTENT.curves.findIndex((_, i) => agrees(state, { ...curveState(i), m: state.m }));
  const scene = curve < 0 ? sceneOf(state) : undefined;
  for (const { name } of SCENES) element(`scene-${name}`).setAttribute("aria-pressed", String(name === scene?.name));
  element("scene-config").setAttribute("aria-pressed", String(curve >= 0));
  element("scene-config").hidden = element("curve-field").hidden = !CONTENT.curves.length;
  write("story", say(scene ? `explorer.story_${scene.name}` : `explorer.about_${state.rule}`));
  select("curve").selectedIndex = curve;
  select("problem").value = state.problem;
  write("law", spoken(problem.lawName));
  input("eta").placeholder = problem.eta ? "" : say("explorer.eta_of_mixture");
  showText("eta", state.eta);

  input(`rule-${state.rule}`).checked = true;
  input("bootstrap").checked = state.bootstrap;
  input("bootstrap").disabled = !state.rule.startsWith("random");
  input("trees").disabled = input("trees-slider").disabled = state.rule !== "random_forest";
  showText("m", whole(state.m));
  showText("trees", String(state.trees));
  showSlider("m-slider", state.m, 1, CONTENT.limits.m);
  showSlider("trees-slider", state.trees, 1, CONTENT.limits.trees);

  const key = sizeKey(state);
  write("size-name", say(`explorer.size_${key}`));
  write("tie-name", say("explorer.tie", { name: key === "bins" ? key : "k" }));
  showText("size", state[key]);
  if (schedule) showSchedule(schedule, state.m, state[key]);
}

/** @param {string} formula */
function doubtOf(formula) {
  const [typed, power, below] = SLIPPED_POWER.exec(plainFormula(formula, CONTENT.grammar.spelling)) ?? [];
  if (!typed || Number(power) >= Number(below)) return "";
  return say("typing.power", { typed, read: `(m^${power})/${below}`, meant: `m^(${power}/${below})` });
}

/** @type {(schedule: Schedule, m: number, formula: string) => void} */
function showSchedule({ key, fixed, exponent, at, largest }, m, formula) {
  const { value, capped } = at(m);
  const tied = !fixed && exponent !== null;
  write("size-value", fixed && !capped ? "" : `${capped ? "→" : "="} ${whole(value)}`);
  const limit = say(key === "neighbors" ? "explorer.capped_at_m" : "explorer.capped", { most: whole(value) });
  write("size-limit", doubtOf(formula) || (capped ? limit : ""));
  showSlider("size-slider", value, key === "k" ? 0 : 1, largest(m));
  input("tie").checked = tied;
  input("exponent").max = key === "k" ? "2" : "1";
  input("exponent").classList.toggle("idle", !tied);
  if (tied) input("exponent").value = String(exponent);
  write("exponent-value", tied ? `a = ${Number(exponent.toFixed(3))}` : "");
}

/** @type {(id: string, value: number, least: number, most: number) => void} */
function showSlider(id, value, least, most) {
  /** @param {number} n */
  const stop = (n) => String(STOPS.filter((one) => one <= n).length - 1);
  Object.assign(input(id), { min: stop(least), max: stop(most), value: stop(value) });
  input(id).dataset.count = String(value);
  input(id).setAttribute("aria-valuetext", whole(value));
}

/** @type {(id: string, text: string) => void} What is being typed is left alone. */
function showText(id, text) {
  if (input(id).dataset.typing === undefined && input(id).value !== text) input(id).value = text;
}
