// The power draw, compared with the limits and the budgets.

import { el } from "./dom.js";
import { badge, card, figure, gauge, nodeLink, prose, table } from "./parts.js";

/** @typedef {{name: string, state: string, reason?: string, nodes: number, watts: number, countedWatts: number, measuredWatts?: number}} Budget */
/**
 * @typedef {object} Twin
 * @property {string} name
 * @property {string} profile
 * @property {string} reason
 * @property {string} capResult
 * @property {boolean} [agentReporting]
 * @property {string[]} [problems]
 * @property {string} [age]
 * @property {number} [measuredWatts]
 * @property {number} [cappedWatts]
 * @property {number} [ratedWatts]
 */

/** @param {number | undefined} value */
const watts = (value) => figure(value, " W");

/** @param {Budget} budget */
function budgetRow({ name, state, reason, nodes, watts: allowed, countedWatts, measuredWatts }) {
  const counted = nodes ? countedWatts : undefined;
  return [
    name,
    badge(state),
    gauge(counted, 1.1 * allowed, { mark: allowed, isBad: countedWatts > allowed }),
    nodes ? watts(counted) : "–",
    watts(allowed),
    nodes ? watts(measuredWatts) : "–",
    prose(reason),
  ];
}

/** @param {Twin} node */
function nodeRow(node) {
  const { measuredWatts, cappedWatts, ratedWatts, problems = [] } = node;
  const result = node.capResult === "none" ? "none" : badge(node.capResult);
  return [
    nodeLink(node.name),
    node.profile,
    node.agentReporting ? result : badge("Unknown", "unconfirmed"),
    gauge(measuredWatts, ratedWatts ?? 0, { mark: cappedWatts }),
    [watts(measuredWatts), node.age && el("small", { class: "quiet" }, `${node.age} ago`)],
    watts(cappedWatts),
    watts(ratedWatts),
    [
      ...problems.map((problem) => el("p", { class: "problem bad" }, prose(problem))),
      ...prose(node.reason),
    ],
  ];
}

/** @param {{summary: string[], budgets: Budget[], nodes: Twin[], total: number}} power */
export function powerView({ summary, budgets, nodes, total }) {
  const part = total > nodes.length ? ` These are ${nodes.length} of ${total} nodes.` : "";
  return [
    el("h1", {}, "Power"),
    ...summary.map((sentence) => el("p", {}, prose(sentence))),
    card(
      "Budgets",
      budgets.length
        ? table(
            ["Budget", "State", "Use", "Counted", "Allowed", "Draw", "Reason"],
            budgets.map(budgetRow),
            "The bar is what counts against the budget: the nodes' limits, and their fans, memory and NICs. The mark is the budget.",
          )
        : el("p", {}, "There is no PowerBudget."),
    ),
    nodes.length > 0 &&
      card(
        "Nodes",
        table(
          ["Node", "Profile", "Caps", "Use", "Draw", "Limit", "Rated", "Reason"],
          nodes.map(nodeRow),
          `Nodes with a problem come first, then those that draw most.${part} The bar is the draw, the mark is the limit, and the full width is the rating. A reading is replaced only when the draw has changed by 10%, so an old one can still be right.`,
        ),
      ),
  ];
}
