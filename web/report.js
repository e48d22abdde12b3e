// Availability and lost GPU hours, as `farrier report` counts them.

import { el } from "./dom.js";
import { card, gauge, prose, rounded, table, visible } from "./parts.js";

/** @typedef {{cause: string, outages: number, gpuHours: number}} Loss */
/** @typedef {{node: string, failures: number, gpuHours: number}} NodeLoss */
/** @typedef {{from: string, gpuHours: number, lostGpuHours: number, plannedGpuHours: number, unplannedGpuHours: number, nodeHoursPerFailure?: number, availabilityPercent?: number, lostByCause: Loss[]}} Period */
/** @typedef {{node: string, jobs: number, failed: number, expected: number}} Offender */
/** @typedef {Period & {days: number, jobs: {interrupted: number, lostGpuHours: number}, repeatOffenders: Offender[], weeks: Period[], months: Period[], worstNodes: NodeLoss[], repairs: {ended: number, stillOut: number}}} Report */

const periods = [7, 30, 92, 365];

/** @param {Period} period */
const availability = ({ availabilityPercent }) =>
  availabilityPercent === undefined ? "unknown" : `${availabilityPercent.toFixed(3)}%`;

/** @param {Report} report */
function partsCard({ days, weeks, months }) {
  const [unit, parts, begins] =
    days > 92
      ? ["Month", months, "A month is a calendar month"]
      : ["Week", weeks, "A week begins on Monday"];
  const worst = Math.max(...parts.map((part) => part.lostGpuHours));
  const rows = parts
    .filter((part) => part.gpuHours > 0)
    .toReversed()
    .map((part) => [
      part.from.slice(0, 10),
      availability(part),
      gauge(part.lostGpuHours, worst),
      rounded(part.lostGpuHours),
      rounded(part.plannedGpuHours),
      part.lostByCause
        .slice(0, 3)
        .map((loss) => `${visible(loss.cause)} (${rounded(loss.gpuHours)})`)
        .join(", ") || "–",
    ]);
  return (
    rows.length > 0 &&
    card(
      `By ${unit.toLowerCase()}`,
      table(
        [
          `${unit} from`,
          "Availability",
          "Loss",
          "GPU hours lost",
          "Of them planned",
          "Costliest causes",
        ],
        rows,
        `${begins}, in UTC. The first and the last one may be shorter.`,
      ),
    )
  );
}

/** @param {NodeLoss[]} nodes */
function worstNodesCard(nodes) {
  const rows = nodes.map(({ node, failures, gpuHours }) => [
    visible(node),
    failures,
    rounded(gpuHours),
  ]);
  return (
    rows.length > 0 && card("Worst nodes", table(["Node", "Failures", "GPU hours lost"], rows))
  );
}

/** @param {Offender[]} offenders */
function offendersCard(offenders) {
  const rows = offenders.map(({ node, jobs, failed, expected }) => [
    visible(node),
    jobs,
    failed,
    rounded(expected),
  ]);
  return (
    rows.length > 0 &&
    card(
      "Nodes on which jobs keep failing",
      table(["Node", "Jobs", "Failed", "Expected by chance"], rows),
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
    [rounded(report.plannedGpuHours), "Of them planned"],
    [
      report.nodeHoursPerFailure === undefined ? "none" : rounded(report.nodeHoursPerFailure),
      "Node hours between failures",
    ],
    [report.repairs.ended, "Outages that ended"],
    [report.repairs.stillOut, "Nodes still out"],
    [report.jobs.interrupted, "Jobs interrupted"],
    [rounded(report.jobs.lostGpuHours), "GPU hours that they lost"],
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
          `Hours are lost while Farrier keeps a node out of service, or the node is not Ready. \`farrier report --since ${report.days}d\` also gives the energy and the time to repair.`,
        ),
      ),
    ),
    partsCard(report),
    causesCard(report),
    worstNodesCard(report.worstNodes),
    offendersCard(report.repeatOffenders),
  ];
}
