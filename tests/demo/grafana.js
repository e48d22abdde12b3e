import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { demo, eventually, sh } from "./demo.js";

const folder = "deploy/chart/files/grafana";
/** Between them they have every reading: no vendor's GPU gives all. */
const nodes = ["amd-2", "intel-2", "nvidia-1", "new-1"];

export function grafanaTests() {
  let prometheus;
  let address;

  // As the chart's PodMonitor has it, with a node label on each agent's series.
  before(() => {
    const agents = JSON.parse(sh("farrier status -o json")).nodes.map(({ name }) => {
      return {
        targets: [demo.agents],
        labels: { __metrics_path__: `/metrics/${name}`, instance: name, node: name },
      };
    });
    const scrape_configs = [
      { job_name: "farrier-agent", honor_labels: true, static_configs: agents },
      {
        job_name: "farrier-controller",
        honor_labels: true,
        static_configs: [{ targets: [demo.controller] }],
      },
    ];
    const config = join(demo.scratch, "prometheus.yaml");
    writeFileSync(config, JSON.stringify({ global: { scrape_interval: "1s" }, scrape_configs }));
    address = `127.0.0.1:${sh("source tools/ports.sh; free_port").trim()}`;
    const flags = [
      "--config.file",
      config,
      "--storage.tsdb.path",
      join(demo.scratch, "tsdb"),
      "--web.listen-address",
      address,
    ];
    prometheus = spawn("prometheus", flags, { stdio: "ignore" });
  });
  after(async () => {
    prometheus.kill("SIGKILL");
    await once(prometheus, "exit");
  });

  async function ask(query) {
    const answer = await (
      await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    assert.equal(answer.status, "success", answer.error);
    return answer.data.result;
  }

  async function hasData(expr) {
    const query = expr.replaceAll(/\$__(rate_interval|range)/g, "1m");
    const answers = await Promise.all(nodes.map((node) => ask(query.replaceAll("$node", node))));
    return answers.flat().some(({ value }) => Number.isFinite(Number(value[1])));
  }

  for (const file of readdirSync(folder)) {
    test(`Prometheus answers every query of ${file} with data`, async () => {
      const { panels, templating } = JSON.parse(readFileSync(join(folder, file), "utf8"));
      const queries = panels.flatMap((panel) => panel.targets.map((target) => target.expr));
      assert.ok(queries.length > 5);
      // A constant in place of a missing series would answer even for a misspelt name.
      for (const expr of queries) assert.doesNotMatch(expr, /vector\(/);
      for (const expr of queries) await eventually(expr, () => hasData(expr), 60);
      for (const { query } of templating.list.filter(({ type }) => type === "query")) {
        const [, series, label] = query.match(/^label_values\((.*), (\w+)\)$/);
        assert.ok(
          (await ask(series)).some(({ metric }) => metric[label]),
          query,
        );
      }
    });
  }
}
