// Prints the seconds from asking for the dashboard at the given URL until its map has been painted
// with that many nodes. The browser is already open, and has nothing cached. A second figure is the
// longest time from a key in the filter to its paint.

import { openBrowser } from "../tests/demo/demo.js";

const [url, nodes] = process.argv.slice(2);
const browser = await openBrowser();
const page = await browser.newPage();
await page.goto(url, { waitUntil: "commit" });
const milliseconds = await page.evaluate(async (wanted) => {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelectorAll(".tile").length < wanted) await frame();
  await frame();
  await frame();
  return performance.now();
}, Number(nodes));
const slowestKey = await page.evaluate(async (text) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const search = document.querySelector("input");
  let slowest = 0;
  for (const key of text) {
    await painted();
    const began = performance.now();
    search.value += key;
    search.dispatchEvent(new InputEvent("input", { bubbles: true }));
    await painted();
    slowest = Math.max(slowest, performance.now() - began);
  }
  return slowest;
}, "gpu-4321");
console.log(milliseconds / 1000, slowestKey / 1000);
await browser.close();
