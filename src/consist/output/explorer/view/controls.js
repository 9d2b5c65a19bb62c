/** The controls: what each one changes in the state, and how they show it. */

import { CONTENT, dimensionOf, problemById } from "./content.js";
import { configCurveName, sizeSymbol } from "./curves.js";
import { element, find, input, make, showOptions, write } from "./dom.js";
import { FIELDS } from "./reading.js";
import { opening, sceneOf, SCENES } from "./scenes.js";
import { showSliders, SLIDERS, sliders, USUAL_EXPONENT } from "./sliders.js";
import {
  applies,
  choosingCurve,
  choosingDimension,
  choosingProblem,
  curveIndex,
  etaIsTyped,
  FIGURES,
  RULES,
  SEEDS,
  sizeKey,
} from "./state.js";
import { listenToTyping, showField } from "./typing.js";
import { say, sayOfFormula, spoken, whole } from "./words.js";

/** @import {Note} from "../model/mistake.js" */
/** @import {Recording} from "./address.js" */
/** @import {Field, Reading} from "./reading.js" */
/** @import {State} from "./state.js" */

const TYPED = "typed"; // the value of the menu's entry for the reader's own η

/**
 * Return the menu that has this id.
 * @param {string} id
 */
const menu = (id) => find(id, HTMLSelectElement);

/**
 * Make each control change the state. A change of scene, problem or curve is a new entry of the history.
 * @param {() => {state: State, reading: Reading, typedEta: string}} current
 * @param {(change: Partial<State>, how?: Recording) => void} set
 */
export function listen(current, set) {
  /**
   * Make an event of a control apply the change that follows from the state.
   * @type {(id: string, event: string, change: (state: State) => Partial<State>, how?: Recording) => void}
   */
  const on = (id, event, change, how) => element(id).addEventListener(event, () => set(change(current().state), how));
  /**
   * Return the change that shows a curve of the config, at the present m if that lies within its range.
   * @param {number} index
   */
  const showingCurve = (index) => {
    const [{ sizes }, { m }] = [CONTENT.curves[index], current().reading];
    return { ...choosingCurve(index), m: whole(Math.min(Math.max(m ?? 1, sizes[0]), Math.max(...sizes))) };
  };

  element("scenes").append(...SCENES.map(({ name }) => make("button", { id: `scene-${name}` })));
  element("scenes").onkeydown = moveAmongScenes;
  for (const scene of SCENES) on(`scene-${scene.name}`, "click", (state) => opening(scene, state), "entry");
  on("scene-config", "click", () => showingCurve(0), "entry");
  on("curve", "change", () => showingCurve(menu("curve").selectedIndex), "entry");
  menu("problem").onchange = () => {
    const { value } = menu("problem");
    set(value === TYPED ? { eta: current().typedEta } : choosingProblem(value), "entry");
  };
  for (const d of [1, 2]) on(`d-${d}`, "change", (state) => choosingDimension(state, d), "entry");

  for (const rule of RULES) on(`rule-${rule}`, "change", () => ({ rule }));
  for (const name of FIGURES) on(`${name}-zoom`, "click", ({ zoom }) => ({ zoom: zoom === name ? "" : name }));
  on("lang", "click", ({ lang }) => ({ lang: lang === "en" ? "zh" : "en" }));
  on("resample", "click", ({ seed }) => ({ seed: (seed + 1) % SEEDS }));
  on("bootstrap", "change", () => ({ bootstrap: input("bootstrap").checked }));
  on("tie", "change", (state) => ({
    [sizeKey(state)]: input("tie").checked ? `m^${USUAL_EXPONENT}` : whole(current().reading.size?.value ?? 1),
  }));
  for (const id of SLIDERS) {
    input(id).oninput = () => {
      const { stops, change } = sliders(current().state, current().reading)[id];
      set(change(stops[input(id).valueAsNumber]), "soon");
    };
  }
  listenToTyping((field, text) => set({ [field === "size" ? sizeKey(current().state) : field]: text }));
}

/**
 * Move the focus among the scenes with the arrow keys. Together they are one stop of Tab, so that Play is near.
 * @param {KeyboardEvent} event
 */
function moveAmongScenes(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey) return;
  const buttons = sceneButtons();
  buttons.at((buttons.findIndex((button) => button === event.target) + step) % buttons.length)?.focus();
  event.preventDefault();
}

/** Return the buttons of the scenes that this page has. */
const sceneButtons = () => [...element("scenes").querySelectorAll("button")].filter((button) => !button.hidden);

/** Put every fixed text into the page's language. */
export function translate() {
  for (const node of document.querySelectorAll("[data-say]")) {
    node.textContent = say(node.getAttribute("data-say") ?? "");
  }
  for (const node of document.querySelectorAll("[data-label]")) {
    for (const name of ["aria-label", "title"]) node.setAttribute(name, say(node.getAttribute("data-label") ?? ""));
  }
  for (const node of document.querySelectorAll("[data-title]")) {
    node.setAttribute("title", say(node.getAttribute("data-title") ?? ""));
  }
  document.title = CONTENT.title || say("explorer.title");
  write("title", document.title);
  for (const { name } of SCENES) write(`scene-${name}`, say(`explorer.scene_${name}`));
  menu("curve").replaceChildren(...CONTENT.curves.map((_, i) => new Option(configCurveName(i), String(i))));
  element("omissions").replaceChildren(...CONTENT.omissions.map((wording) => make("li", {}, spoken(wording))));
}

/**
 * Make every control show the state.
 * @param {State} state
 * @param {Reading} reading
 * @param {string} typedEta the reader's last formula, which stays in the menu of problems
 */
export function showControls(state, reading, typedEta) {
  showScene(state);
  showProblem(state, typedEta);
  input(`rule-${state.rule}`).checked = true;
  input("bootstrap").checked = state.bootstrap;
  input("bootstrap").disabled = !applies(state, "bootstrap");
  input("trees").disabled = input("trees-slider").disabled = !applies(state, "trees");
  showCount("m", state.m, reading.m);
  showCount("trees", state.trees, reading.trees);
  showSchedule(state, reading);
  showSliders(sliders(state, reading));
  element("page").dataset.zoom = state.zoom;
  for (const name of FIGURES) element(`${name}-zoom`).setAttribute("aria-pressed", String(name === state.zoom));
}

/**
 * Mark the scene or the config's curve that the state shows, and tell its story.
 * @param {State} state
 */
function showScene(state) {
  const curve = curveIndex(state);
  const scene = curve < 0 ? sceneOf(state) : undefined;
  element("scene-config").hidden = element("curve-field").hidden = !CONTENT.curves.length;
  const buttons = sceneButtons();
  const pressed = buttons.find(({ id }) => id === `scene-${curve < 0 ? scene?.name : "config"}`);
  for (const button of buttons) {
    button.setAttribute("aria-pressed", String(button === pressed));
    button.tabIndex = button === (pressed ?? buttons[0]) ? 0 : -1;
  }
  write("story", say(scene ? `explorer.story_${scene.name}` : `explorer.about_${state.rule}`));
  menu("curve").selectedIndex = curve;
}

/**
 * Show the dimension, the menu of its problems, η and the law of X.
 * @type {(state: State, typedEta: string) => void}
 */
function showProblem(state, typedEta) {
  const [problem, d] = [problemById(state.problem), dimensionOf(state.problem)];
  const entries = CONTENT.problems.filter(({ id }) => dimensionOf(id) === d).map(({ id, name }) => [id, spoken(name)]);
  if (typedEta || etaIsTyped(state)) entries.push([TYPED, say("explorer.typed_eta")]);
  showOptions(menu("problem"), entries);
  menu("problem").value = etaIsTyped(state) ? TYPED : state.problem;
  input(`d-${d}`).checked = true;
  input("eta").placeholder = problem.eta ? "" : say("explorer.eta_of_mixture");
  showField("eta", state.eta);
  write("law", spoken(problem.law_name));
}

/**
 * Show the text of a field, with the count beside it unless the text already is that count.
 * @type {(field: Field, text: string, count: number | null | undefined, sign?: string) => void}
 */
function showCount(field, text, count, sign = "=") {
  showField(field, text);
  const told = typeof count === "number" && ![whole(count), String(count)].includes(text.trim());
  write(`${field}-value`, told ? `${sign} ${whole(count)}` : "");
}

/**
 * Show the formula for the cuts, bins or neighbours, with its count, its exponent and any warning about it.
 * @type {(state: State, reading: Reading) => void}
 */
function showSchedule(state, { schedule, size }) {
  const key = sizeKey(state);
  const exponent = schedule?.exponent ?? null;
  write("size-name", say(`explorer.size_${key}`));
  showCount("size", state[key] ?? "", size?.value, size?.capped ? "→" : "=");
  const warnings = (schedule?.doubts ?? []).map((doubt) => say("typing.power", doubt));
  if (size?.capped) {
    warnings.push(say(key === "neighbors" ? "explorer.capped_at_m" : "explorer.capped", { most: whole(size.value) }));
  }
  write("size-warning", warnings.join("\n"));
  write("tie-name", say("explorer.tie", { name: sizeSymbol(state) }));
  input("tie").checked = exponent !== null;
  input("exponent").classList.toggle("idle", exponent === null);
  write("exponent-value", exponent === null ? "" : `a = ${Number(exponent.toFixed(3))}`);
}

/**
 * Show each field's mistake under it, with advice that this field can take.
 * @param {Partial<Record<Field, Note>>} mistakes
 * @param {number} d
 */
export function showMistakes({ eta, size, m, trees }, d) {
  const messages = {
    eta: eta && sayOfFormula(eta, d === 1 ? /\b(m|x2)\b/ : /\bm\b/, say("explorer.example_eta")),
    size: size && sayOfFormula(size, /\b(x\d?|eta)\b/, say("explorer.example_size")),
    m: m && say(m.code, m.values),
    trees: trees && say(trees.code, trees.values),
  };
  for (const field of FIELDS) {
    write(`${field}-mistake`, messages[field] ?? "");
    element(field).setAttribute("aria-invalid", String(Boolean(messages[field])));
  }
}
