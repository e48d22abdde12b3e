// The standalone agent on synthetic hosts, with Debian's Prometheus and promtool.

#include "support/monitoring.h"

#include <fcntl.h>

#include "base/text.h"
#include "io/yaml.h"
#include "support/fake_host.h"

namespace farrier::testing {
namespace {

constexpr const char* kAlerts = FARRIER_SOURCE "/deploy/chart/files/alerts.yaml";
constexpr const char* kXe = "0000:09:00.0";

class Monitoring : public ::testing::Test {
 protected:
  io::Child startAgent() {
    return must(io::Child::start(
        {.argv = {program("farrier-agent"), "--standalone", "--host-root", host.path, "--interval",
                  "200ms", "--listen", fmt::format("127.0.0.1:{}", port)}},
        host.path / "agent.log"));
  }

  std::string awaitMetric(const std::string& series) const {
    std::string page;
    eventually(series, [&] { return (page = httpGet(port, "/metrics")).contains(series); });
    return page;
  }

  FakeHost host;
  int port = freePort();
};

TEST_F(Monitoring, TheTextfileHasTheXeSeriesAndPassesPromtool) {
  const std::string uid = "0a1b2c3d-0000-4000-8000-00000000000e";
  host.writeAll(host.addXe(kXe) / "tile0/gt0/freq0/throttle",
                {{"status", "1"}, {"reason_pl1", "1"}});
  host.write(host.addInstinct("0000:05:00.0") / "serial_number", "a\"b\\c\nd");
  host.addNvidia("0000:1b:00.0");
  host.addPort("mlx5_0");
  host.addClient(70, FakeHost::xeClient(kXe, 1, "1 MiB", "300 MiB"), "/kubepods/pod" + uid + "/c");
  host.writeAll("sys/fs/cgroup",
                {{"dmem.capacity", "drm/0000:09:00.0/vram0 1000\ndrm/0000:05:00.0/vram 9"},
                 {"dmem.current", "drm/0000:09:00.0/vram0 950"},
                 {"kubepods/pod" + uid + "/dmem.current", "drm/0000:09:00.0/vram0 900"}});
  const io::Path file = host.path / "textfiles/farrier.prom";
  ASSERT_EQ(run({program("farrier-agent"), "--standalone", "--once", "--host-root", host.path,
                 "--textfile", file, "--nvml-library", program("../lib/libfake_nvml.so")})
                .code,
            0);
  EXPECT_THAT(must(io::listFolder(file.parent_path())), ElementsAre(file));

  const std::string page = must(io::readFile(file));
  EXPECT_EQ(lintMetrics(page), "");
  auto lines = split(page, '\n');
  std::erase_if(lines, [](std::string_view line) { return !line.starts_with("xe_"); });
  EXPECT_THAT(
      lines,
      ElementsAre(
          "xe_client_spilled_kib 307200",
          R"(xe_dmem_used_bytes{region="drm/0000:09:00.0/vram0"} 950)",
          R"(xe_dmem_capacity_bytes{region="drm/0000:09:00.0/vram0"} 1000)",
          R"(xe_dmem_pod_used_bytes{pod_uid=")" + uid + R"(",region="drm/0000:09:00.0/vram0"} 900)",
          R"(xe_gt_throttle_status{card="card1",tile="tile0",gt="gt0"} 1)",
          R"(xe_gt_act_freq_mhz{card="card1",tile="tile0",gt="gt0"} 2400)",
          R"(xe_gt_throttle_reason{card="card1",tile="tile0",gt="gt0",reason="pl1"} 1)",
          HasSubstr(R"(reason="prochot"} 0)"), HasSubstr(R"(reason="thermal"} 0)")));
  EXPECT_THAT(
      page, AllOf(HasSubstr(R"(farrier_gpu_power_watts{gpu="0000:1b:00.0",driver="nvidia"} 412.5)"),
                  HasSubstr(uid + "\"} 314572800"), Not(HasSubstr(R"(spilled_bytes{gpu="0000:1b)")),
                  Not(HasSubstr(R"(power_watts{gpu="0000:09)"))));
}

TEST_F(Monitoring, AFileThatHangsCostsOneReadingUntilItReturns) {
  const io::Path file = host.addInstinct("0000:05:00.0") / "hwmon/hwmon3/temp2_input";
  host.addInstinct("0000:06:00.0");
  host.hang(file);
  const io::Child agent = startAgent();
  const std::string junction = R"(celsius{gpu="0000:05:00.0",driver="amdgpu",sensor="junction"})";
  EXPECT_THAT(awaitMetric(R"(farrier_source_up{source="gpu",gpu="0000:05:00.0"} 0)"),
              AllOf(Not(HasSubstr(junction)),
                    HasSubstr(R"(power_watts{gpu="0000:05:00.0",driver="amdgpu"} 612)"),
                    HasSubstr(R"(farrier_source_up{source="gpu",gpu="0000:06:00.0"} 1)")));
  EXPECT_THAT(run({program("farrier"), "inspect", "--host-root", host.path}).output,
              HasSubstr("temp2_input: the read hangs"));
  {
    const auto letGo = must(io::File::open(host.path / file, O_WRONLY));
    must(io::replaceFile(host.path / file, "55000\n"));
  }
  awaitMetric(junction + " 55");
}

TEST_F(Monitoring, ASpillThatCannotBeReadIsNotZeroAndOnePortsHangsSpareTheNext) {
  host.addXe(kXe);
  host.addClient(70, FakeHost::xeClient(kXe, 1, "1 MiB", "garbled"));
  const io::Path counters = host.addPort("mlx5_0") / "counters";
  host.addPort("mlx5_1");
  for (const char* name :
       {"link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors"}) {
    host.write(counters / name, "0");
    host.hang(counters / name);
  }
  EXPECT_THAT(
      run({program("farrier-agent"), "--standalone", "--once", "--host-root", host.path}).output,
      AllOf(Not(HasSubstr("spilled")), HasSubstr(R"(farrier_source_up{source="processes"} 0)"),
            HasSubstr(R"(port_up{port="mlx5_1/1"} 1)")));
}

// The shipped rule waits three minutes, so this copy of it waits one second.
TEST_F(Monitoring, ARealPrometheusFiresTheSpillAlertOnceAndTheAgentsSilence) {
  host.addXe(kXe);
  host.addClient(70, FakeHost::xeClient(kXe, 1, "1 MiB", "1 MiB"));
  std::optional agent = startAgent();
  const std::string rules =
      host.write("rules.yaml", run({"sed", "-E", "s/for: [35]m/for: 1s/", kAlerts}).output);
  const std::string config = host.write(
      "prometheus.yaml",
      fmt::format(
          "global: {{scrape_interval: 1s, evaluation_interval: 1s}}\nrule_files: [{}]\n"
          "scrape_configs: [{{job_name: gpus, static_configs: [{{targets: ['127.0.0.1:{}']}}]}}]",
          rules, port));
  const int web = freePort();
  const io::Child prometheus = must(io::Child::start(
      {.argv = {"prometheus", "--config.file", config, "--storage.tsdb.path", host.path / "tsdb",
                "--web.listen-address", fmt::format("127.0.0.1:{}", web)}},
      host.path / "prometheus.log"));
  const auto firing = [&] {
    return httpGet(web, "/api/v1/query?query=ALERTS%7Balertstate%3D%22firing%22%7D");
  };

  eventually("a scrape", [&] {
    return httpGet(web, "/api/v1/query?query=xe_client_spilled_kib").contains("\"1024\"");
  });
  EXPECT_THAT(firing(), HasSubstr(R"("result":[])"));
  host.write("proc/70/fdinfo/5", FakeHost::xeClient(kXe, 1, "1 MiB", "257 MiB"));
  eventually("the alert", [&] { return firing().contains("XeVramEvictCliff"); });
  EXPECT_THAT(json(firing())["data"]["result"].items(), SizeIs(1));
  agent.reset();
  eventually("the silence to alert", [&] { return firing().contains("FarrierAgentDown"); });
}

TEST(Alerts, PassPromtoolAndEachHasATestAndARunbook) {
  const io::Path source = FARRIER_SOURCE;
  const io::Path tests = source / "tests/alerts/alerts_test.yaml";
  for (const auto& exit :
       {run({"promtool", "check", "rules", kAlerts}), run({"promtool", "test", "rules", tests})}) {
    EXPECT_EQ(exit.code, 0) << exit.output << exit.errors;
  }
  const auto alerts = must(io::parseYaml(io::readValue(kAlerts)));
  for (const JsonView group : alerts["groups"].items()) {
    for (const JsonView rule : group["rules"].items()) {
      if (rule["record"].exists()) continue;
      EXPECT_THAT(io::readValue(tests), HasSubstr("name: " + rule["alert"].string()));
      EXPECT_THAT(io::readValue(source / rule["annotations"]["runbook_url"].text()),
                  StartsWith("# " + rule["alert"].string()));
    }
  }
}

TEST(Alerts, TheExampleRoutePagesForWhatIsCriticalAndMakesTicketsOfWarnings) {
  const std::string routes = FARRIER_SOURCE "/examples/alertmanager.yaml";
  EXPECT_EQ(run({"amtool", "check-config", routes}).code, 0);
  const auto receiverOf = [&](const std::string& alert, const std::string& severity) {
    return run({"amtool", "config", "routes", "test", "--config.file", routes, "alertname=" + alert,
                "severity=" + severity})
        .output;
  };
  const std::map<std::string, std::string> receivers{
      {"critical", "pager\n"}, {"warning", "tickets\n"}, {"info", "nobody\n"}};
  const auto alerts = must(io::parseYaml(io::readValue(kAlerts)));
  for (const JsonView group : alerts["groups"].items()) {
    for (const JsonView rule : group["rules"].items()) {
      if (rule["record"].exists()) continue;
      const std::string severity = rule["labels"]["severity"].string();
      EXPECT_EQ(receiverOf(rule["alert"].string(), severity), receivers.at(severity))
          << rule["alert"].text();
    }
  }
  EXPECT_EQ(receiverOf("SomeoneElses", "critical"), "nobody\n");
}

TEST(Alerts, AreInTheChartWhereThereIsAnOperator) {
  const auto rendered =
      run({"helm", "template", FARRIER_SOURCE "/deploy/chart", "--api-versions",
           "monitoring.coreos.com/v1", "--show-only", "templates/monitoring.yaml"})
          .output;
  const auto rule = must(io::parseYaml(rendered.substr(rendered.rfind("---\n"))));
  EXPECT_EQ(rule["kind"].text(), "PrometheusRule");
  EXPECT_EQ(rule["spec"].source(), must(io::parseYaml(io::readValue(kAlerts))).root().source());
}

}  // namespace
}  // namespace farrier::testing
