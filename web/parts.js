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
  ["Maintenance", ["new", "M"]],
  ["Quarantined", ["bad", "✕"]],
  ["RMA", ["bad", "R"]],
  ["Staging", ["new", "◇"]],
  ["BurnIn", ["new", "▲"]],
  ["Faulty", ["bad", "!"]],
  ["NotReady", ["bad", "↓"]],
  ["Deleted", ["plain", "×"]],
  ["Unknown", ["plain", "?"]],
  ["Cordoned", ["busy", "⊘"]],
  ["OnHold", ["busy", "‖"]],
  ["Waived", ["busy", "W"]],
  ["Untested", ["busy", "U"]],
  ["Drifted", ["busy", "≠"]],
  ["Passed", ["good", "✓"]],
  ["Failed", ["bad", "✕"]],
  ["Inconclusive", ["busy", "?"]],
  ["Outlier", ["busy", "▼"]],
  ["Running", ["new", "▲"]],
  ["Succeeded", ["good", "✓"]],
  ["Paused", ["busy", "‖"]],
  ["Stopped", ["bad", "✕"]],
  ["Stalled", ["bad", "‖"]],
  ["Incomplete", ["busy", "!"]],
  ["Met", ["good", "✓"]],
  ["Lowering", ["busy", "↻"]],
  ["Unmet", ["bad", "✕"]],
  ["Invalid", ["bad", "✕"]],
  ["Empty", ["bad", "✕"]],
  ["applied", ["good", "✓"]],
  ["blocked", ["bad", "✕"]],
  ["error", ["bad", "✕"]],
  ["contended", ["bad", "✕"]],
  ["critical", ["bad", "!"]],
  ["warning", ["busy", "·"]],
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

/** @param {string[]} states */
export const badges = (states) => states.flatMap((state) => [badge(state), " "]);

/**
 * @param {string} title
 * @param {Content[]} contents
 */
export function card(title, ...contents) {
  return el("section", { "aria-label": title }, el("h2", {}, title), ...contents);
}

/**
 * On a phone each row becomes a card, so each cell carries its column's heading.
 *
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {string} caption
 */
export function table(headings, rows, caption = "") {
  const columns = headings.map((heading) => el("th", { scope: "col" }, heading));
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((cell, index) => el("td", { "data-label": headings[index] }, el("div", {}, cell))),
    ),
  );
  return el(
    "div",
    {},
    el("table", { class: "rows" }, el("thead", {}, el("tr", {}, columns)), el("tbody", {}, body)),
    caption && el("p", { class: "quiet caption" }, caption),
  );
}

/**
 * @param {string} name The parameter of the URL that keeps its text.
 * @param {string} label
 * @param {URLSearchParams} query
 */
export function searchBox(name, label, query) {
  const value = query.get(name) ?? "";
  const hints = { "aria-label": label, placeholder: `${label} (press /)`, autocomplete: "off" };
  return el("input", { type: "search", name, value, maxlength: 253, ...hints });
}

/**
 * A bar, with a mark for its limit. It is hidden from screen readers, so give the figures beside it.
 *
 * @param {number | undefined} value
 * @param {number} scale
 * @param {{mark?: number, isBad?: boolean}} options
 */
export function gauge(value, scale, { mark, isBad = false } = {}) {
  /** @param {number} part */
  const at = (part) => `${(100 * part) / Math.max(scale, value ?? 0, mark ?? 0, Number.EPSILON)}%`;
  return el(
    "svg",
    { class: isBad ? "gauge bad" : "gauge", "aria-hidden": "true" },
    el("rect", { class: "track", width: "100%", height: "100%", rx: 3 }),
    value !== undefined && el("rect", { class: "drawn", width: at(value), height: "100%", rx: 3 }),
    mark !== undefined &&
      el("line", { class: "limit", x1: at(mark), x2: at(mark), y1: "-20%", y2: "120%" }),
  );
}

/**
 * @param {number | undefined} value
 * @param {string} unit
 */
export const figure = (value, unit) =>
  value === undefined ? "unknown" : `${Math.round(value).toLocaleString("en")}${unit}`;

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

/** @param {string} text */
function command(text) {
  const label = `Copy ${text}`;
  return el(
    "span",
    { class: "command" },
    el("code", {}, text),
    el("button", { type: "button", "data-command": text, "aria-label": label }, "Copy"),
  );
}

/** @param {Element} button */
export function copyCommand(button) {
  // `navigator.clipboard` is missing from a page that is shared over plain HTTP.
  getSelection()?.selectAllChildren(button.previousElementSibling ?? button);
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  setTimeout(() => button.hasAttribute("data-command") && (button.textContent = "Copy"), 2000);
}

/**
 * One of Farrier's sentences, with its commands set as code. A sentence may quote a workload, so
 * text with any of the shell's special characters is never offered as a command.
 *
 * @param {string | undefined} text
 * @param {boolean} isPast Its commands may no longer apply, so they get no Copy button.
 */
export function prose(text = "", isPast = false) {
  return visible(text)
    .split(/`(farrier [-\w .=/]*)`/)
    .map((part, index) => {
      const isOffered = !isPast && !/\b(NODE|FILE|POLICY)\b/.test(part);
      return index % 2 ? (isOffered ? command(part) : el("code", {}, part)) : part;
    });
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
  return steps.map((step) =>
    el("p", {}, command(step.command), el("span", { class: "quiet" }, ` ${step.effect}`)),
  );
}

/** @param {number} value */
export const rounded = (value) =>
  String(value < 100 ? Number(value.toPrecision(3)) : Math.round(value));
