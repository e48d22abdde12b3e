import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import {
  attempt,
  demo,
  eventually,
  hostile,
  logHostileLine,
  quoted,
  readmeCommands,
  sh,
} from "./demo.js";

const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

export function readmeTests() {
  test("its commands work, in their order", async () => {
    const usage = sh("./dev help");
    for (const line of readmeCommands()) {
      // One of these is running the demo, and another this test.
      if (line.startsWith("./dev "))
        assert.match(usage, new RegExp(`^  ${line.split(" ")[1]} `, "m"));
      // The terminal's suite runs the one that needs a terminal.
      if (line.startsWith("./dev ") || line === "farrier top") continue;
      const { status, stdout, stderr } = attempt(
        line.replaceAll("policy.yaml", join(demo.scratch, "policy.yaml")),
      );
      // The demo leaves nodes in quarantine, and the machine that runs it may have no GPU.
      const expected = line.includes("farrier doctor")
        ? [1]
        : line.includes("farrier inspect")
          ? [0, 2]
          : [0];
      assert.ok(expected.includes(status), `${line} exited with ${status}\n${stdout}${stderr}`);
    }
    await eventually("the repair", () => sh("farrier explain intel-1").includes("(Succeeded)"));
  });

  test("each link in the manual leads somewhere", () => {
    const anchorsOf = (file) =>
      [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    for (const page of ["README.md", ...filesIn("docs", ".md")]) {
      for (const [link, path, anchor] of readFileSync(page, "utf8").matchAll(
        /\]\((?!https?:)([^)#]*)#?([^)]*)\)/g,
      )) {
        const target = path ? join(dirname(page), path) : page;
        assert.ok(
          existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)),
          `${page}: ${link}`,
        );
      }
    }
  });

  test("the reference has each metric, and no other", () => {
    const source = [...filesIn("src/agent", ".cc"), ...filesIn("src/controller", ".cc")]
      .map((file) => readFileSync(file, "utf8"))
      .join("");
    const names = source.matchAll(
      /"farrier_(\w+[a-z])"|"(xe_\w+)"|gpus\.(?:each|single|by\w+)\(\s*"(\w+)"/g,
    );
    const served = new Set([...names].map(([, whole, xe, ofGpu]) => whole ?? xe ?? `gpu_${ofGpu}`));
    const rows = readFileSync("docs/reference/metrics.md", "utf8").matchAll(/^\| (`[^|]*)\|/gm);
    const listed = new Set(
      [...rows].flatMap(([, cell]) => [...cell.matchAll(/`(\w+)`/g)].map(([, name]) => name)),
    );
    assert.deepEqual([...listed].sort(), [...served].sort());
  });

  test("pods and the report have the demo's figures", () => {
    const { pods } = JSON.parse(sh("farrier pods amd-2 -o json"));
    assert.deepEqual(
      pods.map((pod) => [pod.memoryBytes, pod.spilledBytes, pod.profile]),
      [[288 * 2 ** 30, 0, "performance"]],
    );
    assert.ok(pods[0].watts > 1000);
    const report = JSON.parse(sh("farrier report --since 30d -o json"));
    assert.deepEqual(report.lostByCause.map((loss) => loss.cause).sort(), [
      "AmdRasUncorrectable",
      "XeWedged",
      "Xid79",
    ]);
    assert.deepEqual(
      [report.repairs.ended, report.repairs.stillOut, report.faults],
      [3, 1, { total: 6, beforeJob: 2 }],
    );
    assert.ok(report.availabilityPercent < 100 && report.energy.kilowattHours > 0);
  });

  test("hostile text stays text in every output", async () => {
    logHostileLine("nvidia-3");
    sh(`farrier hold nvidia-3 --reason ${quoted(hostile)}`);
    sh(
      `kubectl label pod urgent app=x && kubectl annotate pod urgent farrier.dev/workload-class=${quoted(hostile)}`,
    );
    const condition = {
      status: { conditions: [{ type: hostile, status: "True", message: hostile }] },
    };
    sh(
      `kubectl patch node nvidia-3 --subresource status --patch ${quoted(JSON.stringify(condition))}`,
    );
    await eventually("the line", () => sh("farrier explain nvidia-3").match(/Log line:.*onerror/));
    await eventually("the hold", () => sh("farrier status").includes("onerror"));
    for (const command of ["status", "explain nvidia-3", "doctor", "pods", "power", "report"]) {
      for (const format of ["text", "wide", "json", "yaml"]) {
        const { stdout } = attempt(`farrier ${command} -o ${format}`);
        assert.match(stdout, /^[ -~\n]+$/, `${command} -o ${format}`);
      }
    }
    const { nodes } = JSON.parse(sh("farrier status -o json"));
    assert.equal(nodes.find((node) => node.name === "nvidia-3").hold.reason, hostile);
  });
}
