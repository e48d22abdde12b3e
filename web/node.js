// One node. The sections are those of `farrier explain`, and come from the controller as they are.

import { sectionCard } from "./document.js";
import { el } from "./dom.js";
import { gpusCard } from "./gpus.js";
import { badges, card, lookOf, moment, nextSteps, prose, testLink, visible } from "./parts.js";

/** @import { Gpu } from "./gpus.js" */
/** @import { NextStep } from "./parts.js" */
/** @typedef {{time: string, kind: string, title: string, detail: string, test: string}} Moment */
/** @import { Section } from "./document.js" */
/**
 * @typedef {object} NodeDetail
 * @property {string} name
 * @property {string[]} states
 * @property {string} reason
 * @property {string} rack
 * @property {string[]} lead
 * @property {Section[]} sections
 * @property {NextStep[]} next
 * @property {Moment[]} timeline
 * @property {Gpu[]} gpus
 * @property {string} [readingsAge]
 */

/** @param {Moment} entry */
function momentItem({ time, kind, title, detail, test }) {
  return el(
    "li",
    { class: kind === "Fault" ? "bad" : lookOf(title).tone },
    el("strong", {}, `${kind}: ${visible(title)}`),
    " ",
    moment(time),
    el(
      "p",
      {},
      kind === "Fault" && detail ? el("code", {}, visible(detail)) : prose(detail, true),
      " ",
      test && testLink(test),
    ),
  );
}

/** @param {NodeDetail} node */
export function nodeView(node) {
  const { name, rack } = node;
  return [
    el("h1", {}, name, " ", badges(node.states)),
    el("p", { class: "reason" }, prose(node.reason)),
    ...node.lead.map((line) => el("p", {}, prose(line))),
    el(
      "p",
      { class: "quiet" },
      rack && `Rack ${visible(rack)} · `,
      el("a", { href: `/tests?${new URLSearchParams({ node: name })}` }, "Its tests"),
    ),
    card("Next", nextSteps(node.next)),
    gpusCard(node.gpus, node.readingsAge),
    el(
      "div",
      { class: "columns" },
      el("div", {}, node.sections.map(sectionCard)),
      card("Timeline", el("ol", { class: "timeline" }, node.timeline.map(momentItem))),
    ),
  ];
}
