// Which nodes and calls the filter's text selects.

/**
 * @typedef {object} Searchable
 * @property {string} names Names and states, of which any part matches.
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
  return ({ names, prose }) =>
    terms.every(({ term, word }) => names.toLowerCase().includes(term) || word.test(prose));
}
