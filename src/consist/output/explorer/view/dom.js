/** Finding and making elements. Text only ever enters the page as text. */

/**
 * Return the element that has this id, and make sure of its kind.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`#${id} is no ${kind.name}`);
  return found;
}

/**
 * Return the element that has this id.
 * @param {string} id
 */
export const element = (id) => find(id, HTMLElement);

/**
 * Return the input element that has this id.
 * @param {string} id
 */
export const input = (id) => find(id, HTMLInputElement);

/**
 * Return a new element with these properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Set an element's text. Text that has not changed is left alone, so that a screen reader does not read it again.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/**
 * Give a menu these entries, each a value and a text. A menu that has them already is left alone, so it stays open.
 * @param {HTMLSelectElement} menu
 * @param {string[][]} entries
 */
export function showOptions(menu, entries) {
  const present = [...menu.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(present) === JSON.stringify(entries)) return;
  menu.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
}
