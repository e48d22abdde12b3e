// Follows the README to a running demo, and then uses it as a person would. The suites share that
// one cluster, so they run in this order.

import { after, before, describe } from "node:test";

import { dashboardTests } from "./dashboard.js";
import { startDemo, stopDemo } from "./demo.js";
import { grafanaTests } from "./grafana.js";
import { readmeTests } from "./readme.js";
import { screensTests } from "./screens.js";
import { terminalTests } from "./terminal.js";

describe("the demo", () => {
  before(startDemo);
  after(stopDemo);
  describe("the README", readmeTests);
  describe("the dashboard", dashboardTests);
  describe("Grafana's dashboards", grafanaTests);
  describe("a terminal", terminalTests);
  describe("every screen", screensTests);
});
