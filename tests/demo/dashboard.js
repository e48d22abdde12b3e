import assert from "node:assert/strict";
import { get } from "node:http";
import { test } from "node:test";

import { outOfView, seriousFaults, withPage } from "./browser.js";
import { demo, eventually, quoted, sh } from "./demo.js";

export function dashboardTests() {
  let page;
  withPage((opened) => (page = opened));

  const region = (name) => page.getByRole("region", { name });
  const focused = () => page.evaluate(() => document.activeElement.getAttribute("href"));
  const testOf = (node) => JSON.parse(sh(`farrier explain ${node} -o json`)).test.name;

  test("leads from the map to a repaired node's timeline and its links", async () => {
    await page.goto("/");
    assert.match(await region("Needs a person").innerText(), /amd-1[^]*farrier explain amd-1/);
    assert.deepEqual(
      await page.getByRole("group", { name: "Rack amd" }).getByRole("link").allInnerTexts(),
      ["✕ amd-1\nQuarantined", "✓ amd-2", "✓ amd-3"],
    );
    await page.getByRole("link", { name: "nvidia-2: InService" }).click();
    assert.match(
      await region("Timeline").innerText(),
      /back in service[^]*Test: Passed[^]*Reboot[^]*Drain[^]*Taint[^]*fallen off the bus/,
    );
    assert.equal(page.url(), `${demo.dashboard}/nodes/nvidia-2`);
    await region("Timeline")
      .getByRole("link", { name: testOf("nvidia-2") })
      .click();
    assert.match(await region("Links").innerText(), /0\s+–\s+[✓▼] [\d.]+ host/);
    await page.goBack();
    await region("Timeline").waitFor();
  });

  test("has a URL for each view", async () => {
    for (const [path, name, text] of [
      ["/?filter=quarantined", "Racks", /3 Quarantined\namd\n✕ amd-1\nQuarantined\nnew/],
      ["/tests", "Stored tests", /amd-1\s+✕ Failed/],
      [`/tests/${testOf("amd-1")}`, "Results", /✕ Failed/],
      ["/tests", "Fabric tests", /5\s+✕ Failed[^]*rail 1 reached only 12/],
      ["/jobs?job=train", "Jobs with GPUs", /default\/train\s[^]*had Xid79[^]*The job stalled/],
      ["/report", "The last 30 days", /1\s+Jobs interrupted/],
      ["/intake", "Progress", /3\nReleased[^]*2\nQuarantined/],
      ["/intake", "Failures by cause", /Not passed yet[^]*new-2/],
      ["/report", "By cause", /AmdRasUncorrectable[^]*Xid79/],
      ["/report?days=7", "By week", /\d%[^]*AmdRasUncorrectable/],
      [`/tests/${testOf("nvidia-2")}`, "Notes", /All GPUs: .*not tested/],
      ["/nodes/nvidia-2", "Remediation nvidia-2-1", /Pods drained:\s+default\/train\S+, evicted/],
      ["/power", "Budgets", /rack-amd\s+✓ Met[^]*4,200 W/],
    ]) {
      await page.goto(path);
      assert.match(await region(name).innerText(), text);
    }
  });

  test("leads from the lists to a job's history and to a fabric test's finding", async () => {
    await page.goto("/jobs");
    await page.getByRole("link", { name: "default/train", exact: true }).click();
    await page.getByRole("heading", { name: /^Job default\/train/ }).waitFor();
    assert.match(await page.locator("main").innerText(), /Xid79[^]*has reached 87 C/);
    await page.goto("/tests");
    await region("Fabric tests").getByRole("link").first().click();
    await page.getByRole("heading", { level: 1, name: /Failed/ }).waitFor();
    assert.match(await page.locator("main").innerText(), /gpu-\d[^]*rail 1/);
  });

  test("has all eight GPUs in view, and marks a slow one and a failed link in words", async () => {
    const gpus = [...Array(8).keys()].map((number) => {
      const judged = { verdict: "Passed", outlier: number === 7 };
      const tests = [{ name: "heat", speed: number === 7 ? 530 : 600, unit: "TFLOPS", ...judged }];
      return { id: `0000:${number}b:00.0`, tests, ...judged };
    });
    const links = gpus.map(({ id }, number) => {
      const verdict = number ? "Passed" : "Failed";
      return { from: id, to: gpus.at(number - 1).id, route: "nvlink", verdict, speed: 31 };
    });
    const report = JSON.stringify({ verdict: "Failed", gpus, links });
    const name = sh("farrier test amd-2 --no-wait").trim();
    const status = {
      phase: "Finished",
      verdict: "Failed",
      gpus,
      report,
      reportBytes: report.length,
    };
    sh(
      `kubectl patch gputest ${name} --subresource status --type merge --patch ${quoted(JSON.stringify({ status }))}`,
    );
    await page.goto(`/tests/${name}`);
    await region("Results").getByText("▼ 530 Outlier").waitFor();
    assert.match(await region("Links").innerText(), /✕ 31 nvlink Failed/);
    for (const width of [1280, 360]) {
      await page.setViewportSize({ width, height: 800 });
      assert.deepEqual(await outOfView(page), [], `at ${width} px`);
    }
    sh(`kubectl delete gputest ${name}`);
  });

  test("lists a node's tests by the time that they show, and a fabric test's partner", async () => {
    await page.goto("/tests");
    await region("Stored tests").waitFor();
    const times = await region("Stored tests").locator("time").allInnerTexts();
    assert.deepEqual(times, times.toSorted().toReversed());
    await page.keyboard.press("/");
    await page.keyboard.type("NEW-");
    await region("Stored tests").getByText("amd-1").first().waitFor({ state: "detached" });
    await page.getByRole("row").filter({ hasText: "Fabric" }).getByRole("link").first().click();
    assert.match(await region("Ports").innerText(), /mlx5/);
    assert.match(await page.locator("main").innerText(), /on new-\d with new-\d/);
    assert.equal(await region("GPUs").count(), 0);
  });

  test("filters the calls too, by whole words, and copies a command by keyboard", async () => {
    await page.context().grantPermissions(["clipboard-read"]);
    await page.goto("/?filter=fault");
    await region("Racks").waitFor();
    assert.equal(await page.getByRole("link", { name: "No faults" }).count(), 0);
    await page.keyboard.press("/");
    await page.keyboard.type("amd-1");
    assert.match(await region("Needs a person").innerText(), /^Needs a person \(1 of 3\)/);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.equal(
      await page.evaluate(() => navigator.clipboard.readText()),
      `farrier report ${testOf("amd-1")}`,
    );
    await page.keyboard.press("/");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "amd-1", level: 1 }).waitFor();
  });

  test("finds one of 5,000 nodes, and Back restores the scroll and the focus", async () => {
    const fleet = await (await fetch(`${demo.dashboard}/api/fleet`)).json();
    const well = fleet.nodes.find((node) => node.name === "amd-2");
    for (let number = fleet.nodes.length; number < 5000; ++number)
      fleet.nodes.push({ ...well, name: `gpu-${number}`, rack: `a${number >> 5}` });
    await page.route("**/api/fleet", (route) => route.fulfill({ json: fleet }));
    await page.goto("/");
    const tiles = page.locator(".tile");
    await tiles.nth(4999).waitFor({ state: "attached" });
    await page.keyboard.press("/");
    await page.keyboard.type("g");
    assert.equal(await tiles.count(), 300, "a key draws no more than this");
    await page.keyboard.type("pu-4321");
    assert.deepEqual(await tiles.allInnerTexts(), ["✓ gpu-4321"]);
    await page.getByRole("searchbox").clear();

    await page.locator('.tile[href="/nodes/nvidia-2"]').focus();
    const top = () => page.evaluate(() => document.activeElement.getBoundingClientRect().top);
    const isInView = async () => (await top()) > 0 && (await top()) < 720;
    await eventually("the tile", isInView);
    assert.ok((await page.evaluate(() => scrollY)) > 1000);
    await page.keyboard.press("Enter");
    await region("Timeline").waitFor();
    await page.goBack();
    await eventually("the focus", async () => (await focused()) === "/nodes/nvidia-2");
    await eventually("the scroll", isInView, 10);
  });

  test("works by keyboard alone, and keeps the focus through a live update", async () => {
    await page.goto("/");
    await region("Racks").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("intel");
    assert.equal(await page.locator(".tile").count(), 2);
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowDown");
    assert.equal(await focused(), "/nodes/intel-2");
    sh("farrier pause --reason 'a driver rollout'");
    await page.getByText("a driver rollout").waitFor();
    sh("farrier resume");
    assert.equal(await focused(), "/nodes/intel-2");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "intel-2" }).waitFor();
  });

  test("says when it is not live, and recovers", async () => {
    await page.goto("/");
    await page.getByRole("status").getByText("● Live").waitFor();
    await page.setViewportSize({ width: 360, height: 500 });
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await page.context().setOffline(true);
    await page.getByRole("status").getByText("Not live since").waitFor();
    assert.ok((await page.getByRole("status").boundingBox()).y >= 0, "it stays in view");
    assert.equal(await page.locator(".tile").count(), 18);
    await page.context().setOffline(false);
    await page.getByRole("status").getByText("● Live").waitFor();
  });

  test("does not print a proxy's page, and leads back from an unknown address", async () => {
    await page.goto("/");
    await region("Racks").waitFor();
    for (const status of [502, 404, 200]) {
      await page.route("**/api/fleet", (route) =>
        route.fulfill({ status, contentType: "text/html", body: "<h1>Bad Gateway</h1>" }),
      );
      await page.getByRole("status").getByText(`(status ${status})`).waitFor();
      assert.doesNotMatch(await page.locator("body").innerText(), /Gateway/);
      assert.equal(await page.locator(".tile").count(), 18);
    }
    await page.unrouteAll();
    for (const path of ["/no/such/page", "/nodes/nobody", "/gpus/none", "/report?days=1000"]) {
      await page.goto(path);
      await page.getByRole("link", { name: "Go to the fleet" }).click();
      await region("Racks").waitFor();
    }
  });

  test("has no serious fault of accessibility in either theme, and fits a phone", async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const backgrounds = [];
    const { serial } = JSON.parse(sh("farrier explain amd-1 -o json")).devices[0];
    const paths = ["/", "/nodes/amd-1", "/tests", `/tests/${testOf("amd-1")}`, "/intake", "/power"];
    paths.push("/report", "/jobs", `/gpus/amd-${serial.toLowerCase()}`);
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      for (const path of paths) {
        await page.goto(path);
        await page.getByRole("region").first().waitFor();
        assert.deepEqual(await seriousFaults(page), [], `${path} in ${colorScheme}`);
        assert.deepEqual(await outOfView(page), [], `${path} at ${width} px`);
      }
      backgrounds.push(await background());
    }
    assert.notEqual(backgrounds[0], backgrounds[1]);
    await page.getByRole("button", { name: "Theme" }).click();
    await page.reload();
    await eventually("the chosen theme", async () => (await background()) === backgrounds[0]);
  });

  test("shows hostile text as text", async () => {
    for (const path of ["/nodes/nvidia-3", "/?filter=%3Cimg%20src%3Dx"]) {
      await page.goto(path);
      await page.getByRole("heading", { level: 1 }).waitFor();
      assert.match(await page.locator("main").innerHTML(), /nvidia-3[^]*onerror/);
      assert.equal(await page.locator("main img").count(), 0);
      assert.doesNotMatch(await page.locator("main").innerText(), /\u202e/);
    }
  });

  test("can only be read, and only as localhost", async () => {
    const statusFor = (path, host) =>
      new Promise((resolve) =>
        get(demo.dashboard, { path, headers: { host } }, (reply) =>
          resolve(reply.resume().statusCode),
        ),
      );
    assert.equal(await statusFor("/api/fleet", "localhost:9"), 200);
    assert.equal(await statusFor("/api/fleet", "localhost.example.com"), 403);
    assert.match(await (await fetch(`${demo.dashboard}/..%2fREADME.md`)).text(), /^<!doctype/);
    assert.equal((await fetch(`${demo.dashboard}/api/fleet`, { method: "POST" })).status, 405);
    assert.equal((await fetch(`http://${demo.controller}/api/fleet`)).status, 404);
  });
}
