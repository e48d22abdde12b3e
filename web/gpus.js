// A node's GPUs side by side, and one GPU's history.

import { el } from "./dom.js";
import { badge, card, figure, gauge, moment, nodeLink, rounded, table, visible } from "./parts.js";

/**
 * @typedef {object} Gpu
 * @property {string} address
 * @property {string[]} oddities
 * @property {string} [model]
 * @property {string} [serial]
 * @property {string} [record] The name of its GpuRecord.
 * @property {string} [driver]
 * @property {string} [driverVersion]
 * @property {number} [celsius]
 * @property {number} [watts]
 * @property {number} [capWatts]
 * @property {number} [megahertz]
 * @property {number} [busyPercent]
 * @property {Record<string, number>} [errors]
 */
/** @typedef {{time: string, node: string, recipe?: string, verdict: string, message?: string, figures?: Record<string, number>}} PastTest */
/** @typedef {{time: string, node: string, code: string, evidence?: string}} PastFault */
/** @typedef {{time: string, speed: number}} Point */

/** @param {Gpu} gpu */
function errorsOf({ errors }) {
  if (!errors) return "unknown";
  const counts = Object.entries(errors).map(([kind, count]) => `${count} ${visible(kind)}`);
  return counts.join(", ") || "0";
}

/**
 * @param {Gpu[]} gpus
 * @param {string | undefined} readingsAge
 */
export function gpusCard(gpus, readingsAge) {
  if (!gpus.length) return card("GPUs", el("p", {}, "Its agent has reported none."));
  const fastest = Math.max(...gpus.map((gpu) => gpu.megahertz ?? 0));
  const hungriest = Math.max(...gpus.map((gpu) => gpu.capWatts ?? gpu.watts ?? 0));
  const rows = gpus.map((gpu) => {
    const isBad = gpu.oddities.length > 0;
    /** @type {(value: number | undefined, unit: string, scale: number) => Element} */
    const reading = (value, unit, scale) =>
      el("span", { class: "reading" }, figure(value, unit), gauge(value, scale));
    const serial = visible(gpu.serial ?? "unknown");
    return [
      visible(gpu.address),
      gpu.record ? el("a", { href: `/gpus/${encodeURIComponent(gpu.record)}` }, serial) : serial,
      figure(gpu.busyPercent, "%"),
      reading(gpu.celsius, " °C", 100),
      reading(gpu.watts, " W", hungriest),
      reading(gpu.megahertz, " MHz", fastest),
      errorsOf(gpu),
      isBad ? [badge("Faulty", "Odd"), " ", visible(gpu.oddities.join(", "))] : "–",
    ];
  });
  const kinds = Map.groupBy(gpus, ({ model = "unknown model", driver, driverVersion = "" }) =>
    visible(`${model}, ${driver ? `driver ${driver} ${driverVersion}` : "no driver"}`).trim(),
  );
  const age = readingsAge ? `The readings are ${readingsAge} old.` : "There are no readings.";
  return card(
    "GPUs",
    [...kinds].map(([kind, each]) => el("p", {}, `${each.length} × ${kind}`)),
    table(
      ["GPU", "Serial", "Busy", "Heat", "Draw", "Clock", "Errors", "Stands out"],
      rows,
      `${age} A serial number leads to that GPU's test speeds over time.`,
    ),
  );
}

/**
 * The scale begins at zero, so a small change looks small.
 *
 * @param {Point[]} points Oldest first.
 */
function trend(points) {
  const times = points.map(({ time }) => Date.parse(time));
  const span = (times.at(-1) ?? 0) - times[0];
  const best = Math.max(...points.map(({ speed }) => speed), Number.EPSILON);
  const places = points.map(({ speed }, index) => [
    span ? 4 + (192 * (times[index] - times[0])) / span : 196,
    40 - (36 * speed) / best,
  ]);
  return el(
    "svg",
    { class: "trend", viewBox: "0 0 200 42", "aria-hidden": "true" },
    el("line", { x1: 0, x2: 200, y1: 41, y2: 41 }),
    el("polyline", { points: places.join(" ") }),
    places.map(([cx, cy]) => el("circle", { cx, cy, r: 2.5 })),
  );
}

/** @param {PastTest[]} tests Oldest first. */
function speedsCard(tests) {
  const all = tests.flatMap(({ time, figures = {} }) =>
    Object.entries(figures).map(([name, speed]) => ({ name, time, speed })),
  );
  const rows = [...Map.groupBy(all, ({ name }) => name)].map(([name, points]) => {
    const [first, latest] = [points[0].speed, points[points.length - 1].speed];
    const percent = Math.round(100 * (latest / first - 1));
    const change = points.length > 1 && first > 0 ? `${percent > 0 ? "+" : ""}${percent}%` : "–";
    return [visible(name), trend(points), points.length, rounded(first), rounded(latest), change];
  });
  return card(
    "Speeds over time",
    rows.length
      ? table(
          ["Test", "Trend", "Runs", "First", "Latest", "Change"],
          rows,
          "Each line's scale begins at zero.",
        )
      : el("p", {}, "No test has measured this GPU yet."),
  );
}

/** @param {{serial: string, model?: string, placements?: {node: string, address: string}[], tests?: PastTest[], faults?: PastFault[]}} history */
export function gpuView({ serial, model = "", placements = [], tests = [], faults = [] }) {
  const place = placements.at(-1);
  const testRows = tests
    .toReversed()
    .map(({ time, node, recipe = "", verdict, message = "" }) => [
      moment(time),
      nodeLink(node),
      visible(recipe),
      badge(verdict),
      visible(message),
    ]);
  const faultRows = faults
    .toReversed()
    .map(({ time, node, code, evidence = "" }) => [
      moment(time),
      nodeLink(node),
      visible(code),
      visible(evidence),
    ]);
  return [
    el("h1", {}, `GPU ${visible(serial)}`),
    el(
      "p",
      { class: "quiet" },
      visible(model),
      place && [", last seen in ", nodeLink(place.node), ` at ${visible(place.address)}`],
    ),
    speedsCard(tests),
    tests.length > 0 &&
      card("Tests", table(["When", "Node", "Recipe", "Verdict", "Note"], testRows)),
    faults.length > 0 && card("Faults", table(["When", "Node", "Fault", "Evidence"], faultRows)),
  ];
}
