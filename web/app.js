// Shows the view that the URL names, and answers links and keys.

import { documentView } from "./document.js";
import { el, update } from "./dom.js";
import { follow } from "./feed.js";
import { fleetView, moveInMap, pointedText } from "./fleet.js";
import { gpuView } from "./gpus.js";
import { intakeView } from "./intake.js";
import { jobsView } from "./jobs.js";
import { nodeView } from "./node.js";
import { copyCommand } from "./parts.js";
import { powerView } from "./power.js";
import { reportView } from "./report.js";
import { testView, testsView } from "./tests.js";

/** @import { Part } from "./dom.js" */
/** @typedef {{scroll: number, focus: Focus | null}} Place */
/** @typedef {{selector: string, index: number}} Focus */

const themes = ["auto", "light", "dark"];

/**
 * The views by path, with * for a name.
 *
 * @type {Map<string, (data: any, query: URLSearchParams) => Part[]>}
 */
const views = new Map(
  Object.entries({
    fleet: fleetView,
    "nodes/*": nodeView,
    "gpus/*": gpuView,
    tests: testsView,
    "tests/*": testView,
    "fabric/*": documentView,
    jobs: jobsView,
    "jobs/*": documentView,
    intake: intakeView,
    power: powerView,
    report: reportView,
  }),
);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const main = byId("view");
const pathNow = () => location.pathname.replace(/^\/|\/$/g, "") || "fleet";
const queryNow = () => new URLSearchParams(location.search);

/** Draws the present view again from its last answer. */
let redraw = () => {};
let following = new AbortController();
let followedPath = "";

/**
 * A link or a Copy button is known by what it is for, so the focus stays with it when rows move.
 *
 * @returns {Focus | null}
 */
function focusNow() {
  const element = document.activeElement;
  const name = ["href", "data-command", "name"].find((each) => element?.hasAttribute(each));
  if (!element || !name || !main.contains(element)) return null;
  const kind = `${element.localName}${element.matches(".tile") ? ".tile" : ""}`;
  const selector = `${kind}[${name}="${CSS.escape(element.getAttribute(name) ?? "")}"]`;
  return { selector, index: [...main.querySelectorAll(selector)].indexOf(element) };
}

/** @param {Focus | null} focus */
function restoreFocus(focus) {
  if (!focus) return;
  const alike = main.querySelectorAll(focus.selector);
  const element = alike[focus.index] ?? alike[0];
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/** @param {Part[]} parts */
function show(parts) {
  const focus = focusNow();
  update(main, el("main", {}, parts));
  restoreFocus(focus);
}

function notFound() {
  return [
    el("h1", {}, "Not found"),
    el("p", {}, "There is no node, GPU, job, test or page at this address."),
    el("p", {}, el("a", { href: "/" }, "Go to the fleet")),
  ];
}

/** @param {string} trouble Empty while all is well. */
function setPulse(trouble) {
  const pulse = byId("pulse");
  const text = trouble ? `✕ ${trouble}` : "● Live";
  if (pulse.textContent !== text) pulse.textContent = text;
  pulse.className = trouble ? "bad" : "good";
  main.classList.toggle("stale", Boolean(trouble));
}

/** The path of the present view's data. */
function apiPath() {
  const path = pathNow();
  const query = queryNow();
  if (path === "tests") return `tests-of/${encodeURIComponent(query.get("node") ?? "")}`;
  if (path === "jobs") return `jobs-of/${encodeURIComponent(query.get("job") ?? "")}`;
  return path === "report" ? `report/${encodeURIComponent(query.get("days") ?? 30)}` : path;
}

/** @param {Place | null} place Where to return to, once the view has been drawn. */
function followView(place) {
  const view = views.get(pathNow().replace(/\/.*/, "/*"));
  following.abort();
  following = new AbortController();
  followedPath = apiPath();
  /** @param {object | null} data */
  const draw = (data) => {
    redraw = () => show(data && view ? view(data, queryNow()) : notFound());
    redraw();
    if (place) {
      scrollTo(0, place.scroll);
      restoreFocus(place.focus);
    }
    place = null;
  };
  follow(followedPath, following.signal, draw, setPulse);
}

function open() {
  const [section, name] = pathNow().split("/");
  document.title = `${name || section.replace(/^./, (first) => first.toUpperCase())} · Farrier`;
  const own = section === "fabric" ? "/tests" : `/${section}`;
  const current = ["fleet", "nodes", "gpus"].includes(section) ? "/" : own;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.getAttribute("href") === current ? "page" : null;
  redraw = () => {};
  main.replaceChildren();
  followView(history.state);
}

function rememberPlace() {
  history.replaceState({ scroll: scrollY, focus: focusNow() }, "");
}

/** @param {string} href */
function go(href) {
  rememberPlace();
  history.pushState(null, "", href);
  open();
  main.focus({ preventScroll: true });
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
  localStorage.setItem("theme", theme);
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const button = event.target.closest("button[data-command]");
  if (button) return copyCommand(button);
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href || !href.startsWith("/") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(href);
});

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const url = new URL(location.href);
  if (target.value) url.searchParams.set(target.name, target.value);
  else url.searchParams.delete(target.name);
  history.replaceState(null, "", url);
  if (apiPath() === followedPath) redraw();
  else followView(null);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const search = main.querySelector("input");
  if (search && event.key === "/") {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (event.target === search && event.key === "Enter") {
    const only = main.querySelector("a[data-only-match]")?.getAttribute("href");
    if (only) go(only);
  } else {
    moveInMap(event);
  }
});

for (const type of ["focusin", "mouseover"])
  main.addEventListener(type, () =>
    document.getElementById("pointed")?.replaceChildren(pointedText()),
  );

byId("theme").addEventListener("click", () => {
  setTheme(
    themes[(themes.indexOf(document.documentElement.dataset.theme ?? "") + 1) % themes.length],
  );
});
document.querySelector(".skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  main.focus();
});
// The browser would restore the scroll before the view has been drawn.
history.scrollRestoration = "manual";
addEventListener("pagehide", rememberPlace);
addEventListener("popstate", open);
setTheme(localStorage.getItem("theme") ?? "auto");
open();
