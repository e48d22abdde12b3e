// The jobs that Farrier has records of.

import { el } from "./dom.js";
import { badge, card, moment, searchBox, table, visible } from "./parts.js";

/** @typedef {{record: string, name: string, state: string, nodes: number, time: string, verdict: string}} Job */

/**
 * @param {{total: number, jobs: Job[]}} list
 * @param {URLSearchParams} query
 */
export function jobsView({ total, jobs }, query) {
  const rows = jobs.map((job) => [
    el(
      "a",
      { href: `/jobs/${encodeURIComponent(job.record)}`, "data-only-match": total === 1 && "true" },
      visible(job.name),
    ),
    badge(job.state),
    job.nodes,
    moment(job.time),
    visible(job.verdict),
  ]);
  const part = total > jobs.length ? ` These are ${jobs.length} of ${total}.` : "";
  const none = query.get("job") ? "No job has that name." : "No job with GPUs has been seen.";
  return [
    el("h1", {}, "Jobs"),
    el("div", { class: "tools" }, searchBox("job", "Filter by name", query)),
    card(
      "Jobs with GPUs",
      jobs.length
        ? table(
            ["Job", "State", "Nodes", "Began", "Verdict"],
            rows,
            `Stalled jobs come first, then those that run, and the newest first.${part}`,
          )
        : el("p", {}, none),
    ),
  ];
}
