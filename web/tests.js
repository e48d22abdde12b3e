// The stored tests, and one test's speeds and links.

import { el } from "./dom.js";
import {
  badge,
  card,
  lookOf,
  moment,
  nodeLink,
  prose,
  rounded,
  searchBox,
  table,
  testLink,
  visible,
} from "./parts.js";

/** @typedef {{verdict: string, message?: string, speed?: number, outlier?: boolean}} Judged */
/** @typedef {Judged & {name: string, unit?: string}} Result */
/** @typedef {Judged & {id: string, model?: string, tests?: Result[]}} Gpu */
/** @typedef {Judged & {from: string, to: string, route?: string}} Link */
/**
 * @typedef {object} Test
 * @property {string} name
 * @property {string} node
 * @property {string} partner The other end of a fabric test.
 * @property {string} recipe
 * @property {string} purpose
 * @property {string} state
 * @property {string} reason
 * @property {string} time
 * @property {number} outliers
 */

/** @param {Test} test */
const nodesOf = ({ node, partner }) =>
  partner ? [nodeLink(node), " with ", nodeLink(partner)] : [nodeLink(node)];

/** @typedef {{name: string, nodes: number, state: string, reason: string, time: string}} FabricTest */

/** @param {FabricTest[]} tests */
function fabricCard(tests) {
  const rows = tests.map((test) => [
    el("a", { href: `/fabric/${encodeURIComponent(test.name)}` }, test.name),
    test.nodes,
    badge(test.state),
    visible(test.reason),
    moment(test.time),
  ]);
  return (
    rows.length > 0 &&
    card("Fabric tests", table(["Test", "Nodes", "Verdict", "Result", "When"], rows))
  );
}

/**
 * @param {{total: number, tests: Test[], fabricTests: FabricTest[]}} list
 * @param {URLSearchParams} query
 */
export function testsView({ total, tests, fabricTests }, query) {
  const rows = tests.map((test) => [
    testLink(test.name),
    nodesOf(test),
    [badge(test.state), " ", test.outliers > 0 && badge("Outlier", `${test.outliers} slow`)],
    test.purpose,
    visible(test.recipe),
    moment(test.time),
  ]);
  if (tests.length === 1 && rows[0][0] instanceof Element)
    rows[0][0].setAttribute("data-only-match", "");
  const part =
    total > tests.length ? ` These are ${tests.length} of ${total}; failures are kept first.` : "";
  const none = query.get("node")
    ? "No stored test is of a node with that name."
    : "No test is stored. `farrier test NODE` starts one.";
  return [
    el("h1", {}, "Tests"),
    el("div", { class: "tools" }, searchBox("node", "Filter by node", query)),
    card(
      "Stored tests",
      tests.length
        ? table(["Test", "Node", "Verdict", "For", "Recipe", "When"], rows, `Newest first.${part}`)
        : el("p", {}, prose(none)),
    ),
    fabricCard(fabricTests),
  ];
}

/**
 * @param {Judged | undefined} judged
 * @param {string} column
 * @param {string} note
 */
function matrixCell(judged, column, note = "") {
  const label = { "data-label": visible(column) };
  if (!judged) return el("td", { class: "quiet", ...label }, "–");
  const state = judged.outlier && judged.verdict === "Passed" ? "Outlier" : judged.verdict;
  const { tone, sign } = lookOf(state);
  const speed = judged.speed === undefined ? "" : rounded(judged.speed);
  return el(
    "td",
    { class: tone, title: visible(judged.message ?? state), ...label },
    `${sign} ${speed} ${visible(note)}`,
    state !== "Passed" && ` ${state}`,
  );
}

/**
 * @param {string} corner
 * @param {string[]} columns
 * @param {[string, Element[]][]} rows
 * @param {string} caption
 */
function matrix(corner, columns, rows, caption) {
  const headings = [corner, ...columns].map((text) => el("th", { scope: "col" }, visible(text)));
  const body = rows.map(([heading, cells]) =>
    el("tr", {}, el("th", { scope: "row" }, visible(heading)), cells),
  );
  const parts = [el("thead", {}, el("tr", {}, headings)), el("tbody", {}, body)];
  return [el("table", { class: "matrix" }, parts), el("p", { class: "quiet" }, caption)];
}

/**
 * @param {Gpu[]} gpus
 * @param {string} part What was tested: GPU, Port or Path.
 */
function resultsCard(gpus, part) {
  const units = new Map(
    gpus.flatMap((gpu) => gpu.tests ?? []).map(({ name, unit }) => [name, unit]),
  );
  /** @type {[string, Element[]][]} */
  const rows = [...units].map(([name, unit]) => [
    unit ? `${name}, ${unit}` : name,
    gpus.map((gpu) =>
      matrixCell(
        gpu.tests?.find((result) => result.name === name),
        gpu.id,
      ),
    ),
  ]);
  const ids = gpus.map((gpu) => gpu.id);
  return (
    rows.length > 0 &&
    card(
      "Results",
      matrix(
        `Test \\ ${part}`,
        ids,
        rows,
        "An outlier is slower than its peers or its model's baseline.",
      ),
    )
  );
}

/** @param {Link[]} links */
function linksCard(links) {
  const ids = [...new Set(links.flatMap((link) => [link.from, link.to]))];
  const byEnds = new Map(links.map((link) => [`${link.from} ${link.to}`, link]));
  /** @type {[string, Element[]][]} */
  const rows = ids.map((from) => [
    from,
    ids.map((to) => {
      const link = byEnds.get(`${from} ${to}`);
      return matrixCell(link, `to ${to}`, link?.route);
    }),
  ]);
  return (
    links.length > 0 &&
    card(
      "Links",
      matrix(
        "From \\ To",
        ids,
        rows,
        "In GB/s, with the route. Only links of one route are compared.",
      ),
    )
  );
}

/** @param {Test & {part: string, remarks: string[], report: {gpus?: Gpu[], links?: Link[]}}} test */
export function testView(test) {
  const { gpus = [], links = [] } = test.report;
  const { part } = test;
  const rows = gpus.map((gpu) => [
    visible(gpu.id),
    [badge(gpu.verdict), " ", gpu.outlier && badge("Outlier")],
    visible(gpu.model ?? "–"),
    visible(gpu.message ?? "–"),
  ]);
  return [
    el("h1", {}, test.name, " ", badge(test.state)),
    el("p", { class: "reason" }, prose(test.reason)),
    el(
      "p",
      { class: "quiet" },
      `${visible(test.recipe)} on `,
      nodesOf(test),
      ", ",
      moment(test.time),
    ),
    test.remarks.length > 0 &&
      card(
        "Notes",
        test.remarks.map((remark) => el("p", {}, remark)),
      ),
    resultsCard(gpus, part),
    linksCard(links),
    gpus.length > 0 && card(`${part}s`, table([part, "Verdict", "Model", "Note"], rows)),
  ];
}
