// Prints the seconds from asking for the dashboard at the given URL until its map has been painted
// with that many nodes. The browser is already open, and has nothing cached.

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
console.log(milliseconds / 1000);
await browser.close();
