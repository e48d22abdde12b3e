import assert from "node:assert/strict";
import { afterEach, test } from "node:test";

import { demo, eventually, quoted, sh } from "./demo.js";

const tmux = (line) => sh(`tmux -f /dev/null -S ${demo.scratch}/tmux ${line}`);
const press = (...keys) => tmux(`send-keys ${keys.map(quoted).join(" ")}`);
const screen = (flags = "") => tmux(`capture-pane -p ${flags}`);
const shows = (pattern) => eventually(`${pattern}`, () => assert.match(screen(), pattern) ?? true);
const enter = (line) => press(line, "Enter");

/** With a home of its own, so that nobody's settings or history are touched. */
async function open(shell = "bash --norc", columns = 110) {
  tmux(
    `new-session -d -x ${columns} -y 40 env HOME=${demo.scratch} XDG_CONFIG_HOME= XDG_DATA_HOME= NO_COLOR= LANG=C.UTF-8 ${shell}`,
  );
  await shows(/[#$%>]\s*$/);
}

export function terminalTests() {
  afterEach(async () => {
    tmux("kill-server");
    await eventually("tmux to end", () =>
      sh(`tmux -S ${demo.scratch}/tmux has-session || echo gone`),
    );
  });

  test("top sorts, filters, opens a node, follows a change and quits", async () => {
    await open();
    enter("farrier top; echo ended with $?");
    await shows(/Needs a person \(3\)[^]*\n! amd-1 +Quarantined[^]*q quit/);
    press("s", "r");
    await shows(/REASON\n {2}nvidia-3 [^]*sort: name, reversed/);
    press("/", "intel", "Enter");
    await shows(/REASON\n {2}intel-2 .*\n {2}intel-1 .*\n\n/);
    sh("farrier hold intel-2 --reason 'a new fan'");
    await shows(/intel-2 .*a new fan/);
    sh("farrier release intel-2");
    press("Down", "Enter");
    await shows(/GPUs, as read[^]*0000:2b:00\.0 .* 200 W[^]*Remediation intel-1-1 \(Succeeded\)/);
    press("?");
    await shows(/^Keys/m);
    press("q");
    await shows(/ended with 0/);
  });

  test("status -W survives a resize, hostile text and a lost connection", async () => {
    await open();
    enter("farrier status -W");
    await shows(/POLICY +REASON[^]*nvidia-3 .*=1\+1<img/);
    tmux("resize-window -x 8 -y 2");
    await shows(/^Farri\.\.\./);
    tmux("resize-window -x 60 -y 12");
    await shows(/NAME +STATE +REASON\n(.*\n){7}q quit/);
    tmux("resize-window -x 110 -y 40");
    press("/", "nvidia-3", "Enter", "Enter");
    await shows(/Log line: .*<img src=x\s+onerror/);
    assert.doesNotMatch(tmux("display-message -p '#{pane_title}'"), /owned/);
    press("BSpace");

    sh(`tools/testbed stop-apiserver ${demo.bed}`);
    await shows(/CONNECTION LOST[^]*nvidia-3 +OnHold/);
    sh(`tools/testbed start-apiserver ${demo.bed}`);
    sh("farrier release nvidia-3");
    await shows(/Needs a person[^]*nvidia-3 +InService .*Ignoring Xid31/);
  });

  test("a table fits the terminal, and has colour unless NO_COLOR is set", async () => {
    await open("bash --norc", 58);
    enter("farrier status -l farrier.dev/rack=amd");
    await shows(/NAME +STATE +REASON[^]*amd-3/);
    assert.ok(screen("-e").includes("\u001b[31mQuarantined"));
    enter("clear; NO_COLOR=1 kubectl farrier status -l farrier.dev/rack=intel -o wide");
    await shows(/POLICY[^]*intel-2/);
    assert.ok(!screen("-e").includes("\u001b"));
  });

  test("a disruptive command asks first, unless given --yes", async () => {
    const isHeld = () => sh("kubectl get gpunode amd-3 -o jsonpath={.spec.hold}") !== "";
    await open();
    enter("farrier hold amd-3; farrier release amd-3; echo ended with $?");
    await shows(/On its GPUs: default\/train[^]*Go ahead\? \[y\/N\]/);
    enter("");
    await shows(/nothing was changed\nended with 1/);
    assert.ok(isHeld());
    enter("clear; farrier release amd-3");
    await shows(/^amd-3 is[^]*Go ahead/);
    enter("y");
    await shows(/Ended the hold/);
    enter("clear; farrier hold amd-3 >/dev/null; farrier release amd-3 --yes; echo ended with $?");
    await shows(/^Ended the hold.*\nended with 0/);
    assert.ok(!isHeld());
  });

  test("--watch shows each change", async () => {
    await open();
    for (const [command, first] of [
      ["status -l farrier.dev/rack=intel -w", /intel-2 +InService/],
      ["explain intel-2 --watch", /^Next/m],
    ]) {
      enter(`clear; farrier ${command}; echo ended with $?`);
      await shows(first);
      sh(`farrier hold intel-2 --reason 'for ${command[0]}'`);
      await eventually("the change", () => screen("-S -").includes(`for ${command[0]}`));
      sh("farrier release intel-2");
      press("C-c");
      await shows(/ended with 0/);
    }
  });

  for (const [shell, setUp] of [
    ["bash --norc", "source <(farrier completion bash)"],
    ["zsh -f", "autoload compinit; compinit -u -D; source <(farrier completion zsh)"],
    ["fish --no-config", "farrier completion fish | source"],
  ]) {
    test(`${shell.split(" ")[0]} completes a command, a node and a flag's value`, async () => {
      await open(shell);
      enter(`${setUp}; clear; echo rea''dy`);
      await shows(/^ready/m);
      press("farrier expl", "Tab");
      await shows(/farrier explain/);
      press("new-5", " --output=ya", "Tab");
      await shows(/--output=yaml/);
      press("C-u", "farrier intake retry new-", "Tab", "Tab");
      await shows(/new-1\s[^]*new-4/);
    });
  }

  test("kubectl completes the plugin's words", async () => {
    await open();
    enter("kubectl __complete farrier approve intel-");
    await shows(/intel-1\nintel-2\n:4/);
  });
}
