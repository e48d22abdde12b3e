// Walks one node through every state. The test is that node's kubelet and agent, so it can hold the
// node in a state for as long as it needs.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { outOfView, withPage } from "./browser.js";
import { attempt, demo, eventually, quoted, sh } from "./demo.js";

const name = "walker-with-a-name-as-long-as-clouds-give-them.eu-central-1.compute.internal";
const address = (number) => `0000:${number}b:00.0`;
const eight = [...Array(8).keys()];

const apply = (object) => sh(`kubectl apply -f - <<<${quoted(JSON.stringify(object))}`);
const tmux = (line) => sh(`tmux -f /dev/null -S ${demo.scratch}/walk ${line}`);
const flat = (text) => text.replaceAll(/\s+/g, " ");

function setPolicy(spec) {
  apply({
    apiVersion: "farrier.dev/v1alpha1",
    kind: "FleetPolicy",
    metadata: { name: "walk" },
    spec: { nodeSelector: { matchLabels: { pool: "walk" } }, ...spec },
  });
}

function setReady(status) {
  const patch = { status: { conditions: [{ type: "Ready", status }] } };
  sh(`kubectl patch node ${name} --subresource status --patch ${quoted(JSON.stringify(patch))}`);
}

function report(changes = {}) {
  const now = new Date().toISOString();
  const gpus = eight.map((number) => ({
    address: address(number),
    vendor: "nvidia",
    model: "H100",
    driver: "nvidia",
    serial: `165${number}`,
  }));
  const readings = eight.map((number) => ({
    address: address(number),
    busyPercent: 100,
    ...(number === 5
      ? { celsius: 91, watts: 450, megahertz: 1100 }
      : { celsius: 68, watts: 690, megahertz: 1980 }),
  }));
  const usage = { sampledAt: now, gpus: readings };
  apply({
    apiVersion: "farrier.dev/v1alpha1",
    kind: "NodeReport",
    metadata: { name },
    status: { bootId: "boot", updatedAt: now, gpus, usage, ...changes },
  });
}

function xid79() {
  const firstSeen = new Date().toISOString();
  const fault = { address: address(2), code: "Xid79", action: "Reboot", count: 1, bootId: "boot" };
  report({ faults: [{ ...fault, firstSeen }] });
}

/** The same command, made to change nothing and to end by itself. */
function harmless(command) {
  if (/^kubectl (un)?cordon/.test(command)) return `${command} --dry-run=server`;
  if (command.startsWith("kubectl edit")) return `KUBE_EDITOR=true ${command}`;
  if (command.endsWith("--watch")) return `timeout --preserve-status -s INT 1 ${command}`;
  const writes = /^farrier (abort|approve|hold|intake \w|release|resume|retry|rma|test)/;
  return writes.test(command) ? `${command} --dry-run` : command;
}

export function screensTests() {
  let page;
  const offered = [];
  withPage((opened) => (page = opened));

  before(() => {
    setPolicy({ mode: "Approve", remediation: { enable: true } });
    const resources = { "nvidia.com/gpu": "8" };
    apply({
      apiVersion: "v1",
      kind: "Node",
      metadata: { name, labels: { pool: "walk" } },
      status: { nodeInfo: { bootID: "boot" }, capacity: resources, allocatable: resources },
    });
    setReady("True");
    report();
    tmux("new-session -d -x 400 -y 120 farrier top -l pool=walk");
  });
  after(() => tmux("kill-server"));

  /** Each screen must give these states, the same reason, and the same commands. */
  async function expectEverywhere(states, reason) {
    const listed = () => JSON.parse(sh("farrier status -l pool=walk -o json")).nodes[0];
    await eventually(states, () => assert.equal(listed().states.join(), states) ?? true);
    const row = new RegExp(`${name} +${states} .*${reason.source}`);
    await eventually("status", () => assert.match(sh("farrier status"), row) ?? true, 20);
    await eventually("top", () => assert.match(tmux("capture-pane -p"), row) ?? true, 20);

    await page.goto(`/?filter=${name}`);
    await page.getByRole("link", { name: `${name}: ${states.replaceAll(",", ", ")}.` }).click();
    tmux("send-keys Enter");
    const next = await eventually(
      `the screens of a node that is ${states}`,
      async () => {
        const explained = flat(sh(`farrier explain ${name}`));
        const top = flat(tmux("capture-pane -p"));
        const badges = await page.locator("h1 .badge").allInnerTexts();
        assert.equal(badges.map((text) => text.slice(2)).join(), states);
        assert.equal(badges.join().includes("✓"), states === "InService");
        const sentences = await page
          .locator("main > p:not(.quiet), .columns > div p")
          .evaluateAll((lines) => lines.map((line) => line.textContent.replaceAll("Copy", "")));
        assert.match(sentences[0], reason);
        const commands = await page
          .getByRole("region", { name: "Next" })
          .locator("code")
          .allInnerTexts();
        const { next } = JSON.parse(sh(`farrier explain ${name} -o json`));
        assert.deepEqual(
          commands,
          next.map((step) => step.command),
        );
        for (const fact of [...sentences, ...commands]) {
          const lasting = flat(fact)
            .trim()
            .replace(/, in \d.*/, "");
          for (const screen of [explained, top])
            assert.ok(screen.replaceAll("`", "").includes(lasting), `${lasting}\n${screen}`);
        }
        return commands;
      },
      20,
    );
    tmux("send-keys BSpace");

    const { needsPerson } = JSON.parse(sh("farrier status -l pool=walk -o json"));
    const calls = needsPerson.filter((item) => item.name === name).flatMap((item) => item.next);
    for (const command of new Set([...next, ...calls.map((step) => step.command)]))
      offered.push({ states, command, ...attempt(harmless(command)) });
  }

  test("the page, top, status and explain agree in every state", async () => {
    await expectEverywhere("InService", /No faults/);
    setReady("Unknown");
    await expectEverywhere("NotReady", /not been Ready/);
    setReady("True");
    report({ updatedAt: new Date(Date.now() - 16 * 60_000).toISOString() });
    await expectEverywhere("Unknown", /silent since/);
    assert.match(sh("farrier status -l pool=walk"), /HealthUnknown/);
    report();
    sh(`kubectl cordon ${name}`);
    await expectEverywhere("Cordoned", /cordoned it/);
    sh(`kubectl uncordon ${name}; farrier hold ${name} --reason reseating`);
    await expectEverywhere("OnHold", /On hold: reseating/);
    xid79();
    await expectEverywhere("Faulty,OnHold", /Xid79.*reseating/);
    setPolicy({ mode: "Observe" });
    sh(`kubectl cordon ${name}; farrier release ${name}`);
    await expectEverywhere("Faulty,Cordoned", /mode Observe/);
    sh(`kubectl uncordon ${name}`);
    setPolicy({ mode: "Approve", remediation: { enable: true } });
    await expectEverywhere("Repairing", /approv/);
    sh(`farrier abort ${name}`);
    await expectEverywhere("Quarantined", /aborted/);
    sh(`farrier hold ${name} --reason reseating`);
    await expectEverywhere("Quarantined,OnHold", /On hold: reseating/);
    sh(`farrier release ${name}; farrier rma ${name} -f ${demo.scratch}/rma.tar.gz`);
    await expectEverywhere("RMA", /aborted/);

    report();
    sh(`farrier release ${name} --untested`);
    await expectEverywhere("Untested", /passed no test since/);
    assert.match(
      await page.getByRole("region", { name: "Timeline" }).innerText(),
      /Person: Released[^]*Person: Hold ended[^]*Person: Hold[^]*reseating/,
    );
    setPolicy({ mode: "Auto", intake: { enable: true, expect: { gpus: 9 } } });
    await eventually("intake", () => sh(`farrier intake start ${name}`));
    await expectEverywhere("Staging", /9/);
    setPolicy({ mode: "Auto", intake: { enable: true } });
    await expectEverywhere("BurnIn", /./);
    sh(`farrier intake quarantine ${name}`);
    await expectEverywhere("Quarantined", /person/);
    sh(`farrier intake waive ${name}`);
    await expectEverywhere("Waived", /waived/);
    assert.match(sh("farrier intake"), /3 released, 1 waived/);
    await page.goto("/intake");
    assert.match(
      await page.getByRole("region", { name: "Progress" }).innerText(),
      /3\nReleased\n1\nWaived/,
    );
  });

  test("every command that was offered works under the node's own policy", () => {
    assert.ok(new Set(offered.map(({ command }) => command)).size >= 15);
    for (const { states, command, status, stdout, stderr } of offered) {
      const said = `${command}, for a node that is ${states}\n${stdout}${stderr}`;
      // The doctor exits with 1 when it finds what it was offered for.
      assert.equal(status, command === "farrier doctor" ? 1 : 0, said);
      assert.doesNotMatch(stdout, /already (un)?cordoned/, said);
      assert.ok(states !== "RMA" || !command.startsWith("farrier rma"), said);
    }
  });

  test("marks the odd one of eight GPUs, and shows a refused cap, on a phone too", async () => {
    setPolicy({ mode: "Auto", power: { enable: true } });
    const order = await eventually("the power order", () =>
      sh(`kubectl get gpunode ${name} -o jsonpath={.spec.power.id}`),
    );
    const range = {
      controllable: true,
      limitWatts: 700,
      defaultWatts: 700,
      minWatts: 200,
      maxWatts: 700,
    };
    const devices = eight.map((number) => ({
      id: address(number),
      ...range,
      ...(number === 3 && { result: "blocked", message: "the host does not allow it" }),
    }));
    report({ power: { order, devices, watts: 5280 } });
    apply({
      apiVersion: "farrier.dev/v1alpha1",
      kind: "PowerBudget",
      metadata: { name: "walk" },
      spec: { nodeSelector: { matchLabels: { pool: "walk" } }, watts: 16000, otherWatts: 15000 },
    });

    await page.goto("/power");
    const row = page.getByRole("row").filter({ hasText: name });
    await row.filter({ hasText: /blocked.*ago.*the host does not allow it/ }).waitFor();
    const budget = page.getByRole("region", { name: "Budgets" }).getByRole("row").nth(1);
    await budget.filter({ hasText: /walk.*Unmet/ }).waitFor();
    const percent = async (selector, attribute) =>
      parseFloat(await budget.locator(selector).getAttribute(attribute));
    assert.ok((await percent(".drawn", "width")) > (await percent(".limit", "x1")));
    assert.match(
      await page.locator("main").innerText(),
      /of 19 nodes[^]*No policy enables power for 10 nodes/,
    );

    for (const path of ["/power", "/intake", "/tests", "/", `/nodes/${name}`]) {
      await page.goto(path);
      await page.getByRole("region").first().waitFor();
      for (const width of [360, 1280]) {
        await page.setViewportSize({ width, height: 800 });
        assert.deepEqual(await outOfView(page), [], `${path} at ${width} px`);
      }
    }
    const odd = page
      .getByRole("region", { name: "GPUs" })
      .getByRole("row")
      .filter({ hasText: "Odd" });
    assert.match(flat(await odd.innerText()), /^0000:5b:00.0 .*23 C hotter.*clock is 44% below/);
    assert.match(sh(`farrier explain ${name}`), /0000:5b:00.0 .*23 C hotter/);

    const tests = [600, 590, 480].map((speed, month) => ({
      time: `2026-0${month + 1}-01T00:00:00Z`,
      node: name,
      test: `test-${month}`,
      verdict: "Passed",
      figures: { "heat TFLOPS": speed },
    }));
    const patch = quoted(JSON.stringify({ status: { tests } }));
    sh(`kubectl patch gpurecord nvidia-1655 --type merge --patch ${patch}`);
    await odd.getByRole("link").click();
    const speeds = page.getByRole("region", { name: "Speeds over time" });
    assert.match(flat(await speeds.innerText()), /heat TFLOPS 3 600 480 -20%/);
    assert.equal(await speeds.locator("circle").count(), 3);
  });
}
