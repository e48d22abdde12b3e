// A page with the same text and tables as a command prints.

import { el } from "./dom.js";
import { card, prose, table, visible } from "./parts.js";

/** @typedef {{heading: string, lines: string[], table: string[][]}} Section */

/** @param {Section} section */
export function sectionCard({ heading, lines, table: [headings, ...rows] }) {
  return card(
    visible(heading),
    // A nested line may be a log line, in which nothing is to be taken for a command.
    lines.map((line) =>
      line.startsWith("   ")
        ? el("p", { class: "nested" }, visible(line))
        : el("p", {}, prose(line)),
    ),
    headings &&
      table(
        headings,
        rows.map((cells) => cells.map(visible)),
      ),
  );
}

/** @param {{title: string, lead: string[], sections: Section[]}} page */
export function documentView({ title, lead, sections }) {
  return [
    el("h1", {}, visible(title)),
    ...lead.map((line) => el("p", { class: "reason" }, prose(line))),
    ...sections.map(sectionCard),
  ];
}
