/** Bad input, as the code of a message with its values. Only the view puts it into words. */

/** @typedef {{code: string, values: Record<string, string | number>}} Note */

/** An error that the reader has caused, and can put right. */
export class Mistake extends Error {
  /**
   * Make the error for the message with this code.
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
 * Return the note of a mistake. Any other error is a fault of the page, and is thrown on.
 * @param {unknown} error
 */
export function noteOf(error) {
  if (error instanceof Mistake) return error.note;
  throw error;
}
