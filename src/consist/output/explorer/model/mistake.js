/** Bad input, as a code and its values. Only the view puts it into words. */

/** @typedef {{code: string, values: Record<string, string | number>}} Note */

export class Mistake extends Error {
  /**
   * @param {string} code
   * @param {Note["values"]} [values]
   */
  constructor(code, values = {}) {
    super(code);
    /** @type {Note} */
    this.note = { code, values };
  }
}

/**
 * The note of a mistake. Any other error is a fault of the page, and is thrown on.
 * @param {unknown} error
 */
export function noteOf(error) {
  if (error instanceof Mistake) return error.note;
  throw error;
}
