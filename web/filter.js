// Which nodes and calls the filter's text selects.

/**
 * @typedef {object} Searchable
 * @property {string} names Any part of these matches.
 * @property {string[]} states The start of one matches.
 * @property {string} prose Only a whole word of this matches, so "fault" does not find "No faults".
 */

/**
 * Every word of the text must match. Letter case does not count.
 *
 * @param {string} text
 * @returns {(subject: Searchable) => boolean}
 */
export function matcherFor(text) {
  const terms = (text.toLowerCase().match(/\S+/g) ?? []).map((term) => {
    const literal = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return { term, word: new RegExp(`(?<![a-z])${literal}(?![a-z])`, "i") };
  });
  return ({ names, states, prose }) =>
    terms.every(
      ({ term, word }) =>
        names.toLowerCase().includes(term) ||
        states.some((state) => state.toLowerCase().startsWith(term)) ||
        word.test(prose),
    );
}
