// What the views have in common.

import { el } from "./dom.js";

/** @import { Content } from "./dom.js" */
/** @typedef {{command: string, effect: string}} NextStep */

/**
 * A tone and a sign for each state, so that colour is never the only way to tell them apart.
 *
 * @type {Map<string, [string, string]>}
 */
const looks = new Map([
  ["InService", ["good", "✓"]],
  ["Repairing", ["busy", "↻"]],
  ["Quarantined", ["bad", "✕"]],
  ["RMA", ["bad", "R"]],
  ["Staging", ["new", "◇"]],
  ["BurnIn", ["new", "▲"]],
  ["Unknown", ["plain", "?"]],
  ["Passed", ["good", "✓"]],
  ["Failed", ["bad", "✕"]],
  ["Inconclusive", ["busy", "?"]],
  ["Outlier", ["busy", "▼"]],
  ["Running", ["new", "▲"]],
  ["Met", ["good", "✓"]],
  ["Lowering", ["busy", "↻"]],
  ["Unmet", ["bad", "✕"]],
  ["Invalid", ["bad", "✕"]],
  ["Empty", ["bad", "✕"]],
]);

/** @param {string} state */
export function lookOf(state) {
  const [tone, sign] = looks.get(state) ?? ["plain", "·"];
  return { tone, sign };
}

/**
 * @param {string} state
 * @param {string} text
 */
export function badge(state, text = state) {
  const { tone, sign } = lookOf(state);
  return el(
    "span",
    { class: `badge ${tone}` },
    el("span", { "aria-hidden": "true" }, `${sign} `),
    text,
  );
}

/**
 * @param {string} title
 * @param {Content[]} contents
 */
export function card(title, ...contents) {
  return el("section", { "aria-label": title }, el("h2", {}, title), ...contents);
}

/**
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {string} caption
 */
export function table(headings, rows, caption = "") {
  return el(
    "div",
    { class: "scroll" },
    el(
      "table",
      { class: ["Reason", "Note"].includes(headings.at(-1) ?? "") && "prose" },
      caption && el("caption", {}, caption),
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          headings.map((heading) => el("th", { scope: "col" }, heading)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((cells) =>
          el(
            "tr",
            {},
            cells.map((cell) => el("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}

/** @param {string} name */
export const nodePath = (name) => `/nodes/${encodeURIComponent(name)}`;

/** @param {string} name */
export const nodeLink = (name) => el("a", { href: nodePath(name) }, name);

/** @param {string} name */
export const testLink = (name) => el("a", { href: `/tests/${encodeURIComponent(name)}` }, name);

/**
 * Shows control characters, and those that reorder a line, as escapes.
 *
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/**
 * One of Farrier's sentences, with its commands set as code.
 *
 * @param {string | undefined} text
 */
export function prose(text = "") {
  return visible(text)
    .split(/`(farrier [^`]*)`/)
    .map((part, index) => (index % 2 ? el("code", {}, part) : part));
}

/**
 * In UTC, as the command line and the logs have it.
 *
 * @param {string} time
 */
export function moment(time) {
  return el(
    "time",
    { datetime: time.replace(/\.\d+/, "") },
    `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`,
  );
}

/** @param {NextStep[]} steps */
export function nextSteps(steps) {
  return steps.map(({ command, effect }) => {
    return el("p", {}, el("code", {}, command), el("span", { class: "quiet" }, ` ${effect}`));
  });
}

/** @param {number} value */
export const rounded = (value) =>
  String(value < 100 ? Number(value.toPrecision(3)) : Math.round(value));
