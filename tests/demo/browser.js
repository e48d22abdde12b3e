// A page of the dashboard for each test, and checks that hold for any page.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach } from "node:test";

import axe from "axe-core";

import { demo, openBrowser } from "./demo.js";

/** Gives each test of the suite a new page, and fails it if the page misbehaves. */
export function withPage(take) {
  let browser;
  let page;
  let mishaps;

  before(async () => (browser = await openBrowser()));
  after(() => browser.close());
  beforeEach(async () => {
    mishaps = [];
    page = await browser.newPage({ baseURL: demo.dashboard });
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => mishaps.push(error.message));
    page.on("dialog", () => mishaps.push("a dialog"));
    page.on(
      "console",
      (line) => /Content Security|Trusted/.test(line.text()) && mishaps.push(line.text()),
    );
    page.on(
      "request",
      (request) => request.url().startsWith(demo.dashboard) || mishaps.push(request.url()),
    );
    take(page);
  });
  afterEach(async () => {
    await page.close();
    assert.deepEqual(mishaps, []);
  });
}

/** What axe-core rates as serious or critical. */
export async function seriousFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

/** The text of each element that can be read only by scrolling sideways, or spills out of its card. */
export function outOfView(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll("header *, main *")]
      .filter((element) => {
        const edge = (element.closest("section") ?? document.body).getBoundingClientRect().right;
        return element.getBoundingClientRect().right > edge + 1;
      })
      .map((element) => element.textContent.slice(0, 80)),
  );
}
