// The progress of new nodes through intake.

import { el } from "./dom.js";
import { badge, badges, card, nodeLink, prose, table, visible } from "./parts.js";

/** Each step, with its name for people and its tone while it has nodes. */
const stages = [
  ["Gate", "At the gate", "new"],
  ["Queue", "Queued", "new"],
  ["BurnIn", "Burn-in", "new"],
  ["Fabric", "Fabric tests", "new"],
  ["Approval", "Approval", "busy"],
  ["Release", "Releasing", "new"],
  ["Done", "Released", "good"],
  ["Waived", "Waived", "busy"],
  ["Repair", "In repair", "busy"],
  ["Held", "Quarantined", "bad"],
];

/**
 * @typedef {object} Delivery
 * @property {string} summary
 * @property {Record<string, number>} steps
 * @property {Record<string, string[]>} failures
 * @property {{name: string, states: string[], step: string, reason: string, passed: boolean, waived: boolean}[]} nodes
 */

/** @param {Delivery} delivery */
export function intakeView({ summary, steps, failures, nodes }) {
  const heading = [el("h1", {}, "Intake"), el("p", { class: "quiet" }, prose(summary))];
  if (!nodes.length) return heading;
  const counts = stages.map(([step, title, tone]) => {
    return el(
      "li",
      { class: steps[step] ? tone : "plain" },
      el("strong", {}, steps[step] ?? 0),
      title,
    );
  });
  const passed = new Set(nodes.filter((node) => node.passed).map((node) => node.name));
  /** @param {string[]} names */
  const links = (names) => (names.length ? names.flatMap((name) => [nodeLink(name), " "]) : "–");
  const causes = Object.entries(failures).map(([cause, names]) => [
    visible(cause),
    names.length,
    links(names.filter((name) => !passed.has(name))),
    links(names.filter((name) => passed.has(name))),
  ]);
  const rows = nodes
    .toSorted((a, b) => +(b.step === "Held") - +(a.step === "Held"))
    .map(({ name, states, step, reason, waived }) => [
      nodeLink(name),
      badges(states),
      waived ? badge("Waived") : (stages.find(([each]) => each === step)?.[1] ?? step),
      prose(reason),
    ]);
  return [
    ...heading,
    card("Progress", el("ol", { class: "stages" }, counts)),
    causes.length > 0 &&
      card(
        "Failures by cause",
        table(["Cause", "Nodes", "Not passed yet", "Fixed, and passed since"], causes),
      ),
    card("Nodes", table(["Node", "State", "Step", "Reason"], rows)),
  ];
}
