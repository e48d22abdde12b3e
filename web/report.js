// Availability and lost GPU hours, as `farrier report` counts them.

import { el } from "./dom.js";
import { card, gauge, prose, rounded, table, visible } from "./parts.js";

/** @typedef {{cause: string, outages: number, gpuHours: number}} Loss */
/** @typedef {{from: string, gpuHours: number, lostGpuHours: number, availabilityPercent?: number, lostByCause: Loss[]}} Period */
/** @typedef {Period & {days: number, weeks: Period[], repairs: {ended: number, stillOut: number}}} Report */

const periods = [7, 30, 92];

/** @param {Period} period */
const availability = ({ availabilityPercent }) =>
  availabilityPercent === undefined ? "unknown" : `${availabilityPercent.toFixed(3)}%`;

/** @param {Period[]} weeks */
function weeksCard(weeks) {
  const worst = Math.max(...weeks.map((week) => week.lostGpuHours));
  const rows = weeks
    .filter((week) => week.gpuHours > 0)
    .toReversed()
    .map((week) => [
      week.from.slice(0, 10),
      availability(week),
      gauge(week.lostGpuHours, worst),
      rounded(week.lostGpuHours),
      week.lostByCause
        .slice(0, 3)
        .map((loss) => `${visible(loss.cause)} (${rounded(loss.gpuHours)})`)
        .join(", ") || "–",
    ]);
  return (
    rows.length > 0 &&
    card(
      "By week",
      table(
        ["Week from", "Availability", "Loss", "GPU hours lost", "Costliest causes"],
        rows,
        "A week begins on Monday, in UTC. The first and the last week may be shorter.",
      ),
    )
  );
}

/** @param {Report} report */
function causesCard({ lostByCause, lostGpuHours }) {
  const rows = lostByCause.map(({ cause, outages, gpuHours }) => [
    visible(cause),
    gauge(gpuHours, lostGpuHours),
    rounded(gpuHours),
    outages,
  ]);
  return card(
    "By cause",
    rows.length
      ? table(["Cause", "Loss", "GPU hours lost", "Outages"], rows)
      : el("p", {}, "No node was out of service."),
  );
}

/** @param {Report} report */
export function reportView(report) {
  const choices = periods.map((days) =>
    el(
      "a",
      { href: `/report?days=${days}`, "aria-current": days === report.days && "true" },
      `${days} days`,
    ),
  );
  const totals = [
    [availability(report), "Availability"],
    [rounded(report.lostGpuHours), "GPU hours lost"],
    [report.repairs.ended, "Outages that ended"],
    [report.repairs.stillOut, "Nodes still out"],
  ].map(([value, title]) => el("li", { class: "plain" }, el("strong", {}, value), title));
  return [
    el("h1", {}, "Report"),
    el("div", { class: "tools" }, choices),
    card(
      `The last ${report.days} days`,
      el("ul", { class: "stages" }, totals),
      el(
        "p",
        { class: "quiet caption" },
        prose(
          `Hours are lost while Farrier keeps a node out of service. \`farrier report --since ${report.days}d\` also gives the energy and the time to repair.`,
        ),
      ),
    ),
    weeksCard(report.weeks),
    causesCard(report),
  ];
}
