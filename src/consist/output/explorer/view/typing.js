/** Typing in a field. Every field applies in the same way: after a short pause, at Enter, or on leaving it. */

import { input } from "./dom.js";
import { FIELDS } from "./reading.js";

/** @import {Field} from "./reading.js" */

const PAUSE = 350; // ms without a key, after which the text applies

/** @type {Field | null} The field whose text has not been applied yet. */
let pending = null;
let timer = 0;

/**
 * Call `apply` with each text that is typed, but never in the middle of a word that an input method is composing.
 * @param {(field: Field, text: string) => void} apply
 */
export function listenToTyping(apply) {
  /** Apply the pending text, if there is one. */
  const now = () => {
    const field = pending;
    forgetTyping();
    if (field) apply(field, input(field).value);
  };
  for (const field of FIELDS) {
    /**
     * Note that this field has changed, and apply it unless more is typed.
     * @param {Event} event
     */
    const soon = (event) => {
      if (pending !== field) now();
      clearTimeout(timer);
      pending = field;
      if (!(event instanceof InputEvent && event.isComposing)) timer = setTimeout(now, PAUSE);
    };
    input(field).addEventListener("input", soon);
    input(field).addEventListener("compositionend", soon);
    input(field).addEventListener("change", now);
  }
  addEventListener("pointerdown", now); // in Safari, pressing a button does not leave the field
}

/** Drop the text that has not been applied yet. */
export function forgetTyping() {
  clearTimeout(timer);
  pending = null;
}

/**
 * Put a text into a field, unless the reader is typing there.
 * @type {(field: Field, text: string) => void}
 */
export function showField(field, text) {
  if (pending !== field && input(field).value !== text) input(field).value = text;
}
