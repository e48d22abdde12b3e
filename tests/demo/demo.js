// The cluster of `./dev demo --keep`, and the means to act on it and wait for it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { chromium } from "playwright-core";

/** Markup, terminal escapes, a right-to-left override and a formula, as a workload might choose. */
export const hostile =
  "=1+1<img src=x onerror=alert(1)>\u001b]0;owned\u0007\u001b[2J\u009b31m\u202e";

export const demo = { dashboard: "", controller: "", agents: "", bed: "", scratch: "", said: "" };

let child;

/** The commands in the README's blocks of shell, without their comments. */
export function readmeCommands() {
  const blocks = [...readFileSync("README.md", "utf8").matchAll(/^```sh\n(.*?)^```/gms)];
  return blocks
    .flatMap(([, block]) => block.trim().split("\n"))
    .map((line) => line.replace(/\s+#.*/, ""));
}

/** Resolves to the first truthy result of `look`, which may throw until then. */
export async function eventually(what, look, seconds = 120) {
  let last;
  for (const deadline = Date.now() + 1000 * seconds; Date.now() < deadline; await pause(100)) {
    try {
      const found = await look();
      if (found) return found;
    } catch (error) {
      last = error;
    }
  }
  throw new Error(`gave up waiting for ${what}\n${last?.message ?? ""}`);
}

/** Runs a line in the demo's shell. */
export function attempt(line) {
  return spawnSync("bash", ["-o", "pipefail", "-c", `source ${demo.scratch}/env; ${line}`], {
    encoding: "utf8",
  });
}

/** The same, for a line that must succeed. */
export function sh(line) {
  const { status, stdout, stderr } = attempt(line);
  if (status !== 0) throw new Error(`${line} exited with ${status}\n${stdout}${stderr}`);
  return stdout;
}

export const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Has the kernel of a simulated NVIDIA node log an application's error, with hostile text in it. */
export function logHostileLine(node) {
  const log = join(demo.bed, "nodes", node, "dev/kmsg");
  const number = readFileSync(log, "utf8").split("\n").length;
  const escaped = [...Buffer.from(hostile)].map((byte) =>
    byte < 32 || byte > 126
      ? `\\x${byte.toString(16).padStart(2, "0")}`
      : String.fromCharCode(byte),
  );
  appendFileSync(
    log,
    `3,${number},${number}000,-;NVRM: Xid (PCI:0000:1b:00): 31, pid=7, name=python3, ${escaped.join("")}\n`,
  );
}

export function openBrowser() {
  const executablePath = spawnSync("sh", ["-c", "command -v chromium"], {
    encoding: "utf8",
  }).stdout.trim();
  return chromium.launch({ executablePath });
}

export async function startDemo() {
  demo.scratch = mkdtempSync(join(tmpdir(), "farrier."));
  const command = readmeCommands().find((line) => line.startsWith("./dev demo"));
  child = spawn("bash", ["-c", `exec ${command} 2>&1`], {
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  child.stdout.on("data", (text) => (demo.said += text));
  await eventually(
    "the demo",
    () => child.exitCode !== null || demo.said.includes("farrier top"),
    900,
  );
  const addresses = demo.said.match(
    /Dashboard: +(\S+)\n +Metrics: +http:\/\/(\S+)\/metrics and http:\/\/(\S+)\/metrics\/NODE/,
  );
  if (!addresses) throw new Error(demo.said);
  [, demo.dashboard, demo.controller, demo.agents] = addresses;
  appendFileSync(join(demo.scratch, "env"), readFileSync("build/demo.env"));
  demo.bed = dirname(sh('printf %s "$KUBECONFIG"'));
}

export async function stopDemo() {
  // As Ctrl-C does.
  if (child.exitCode === null) {
    process.kill(-child.pid, "SIGINT");
    await once(child, "close");
  }
  rmSync(demo.scratch, { recursive: true });
}
