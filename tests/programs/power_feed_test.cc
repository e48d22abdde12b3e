// Each preset's query against a real Prometheus, which is filled with made-up series.
#include "controller/power_feed.h"

#include <nlohmann/json.hpp>

#include "io/system_loop.h"
#include "kube/curl_transport.h"
#include "support/fake_api.h"
#include "support/helpers.h"
#include "support/monitoring.h"

namespace farrier::testing {
namespace {

using ::testing::DoubleNear;

class PowerFeeds : public ::testing::Test {
 protected:
  decide::PowerMeasurement measure(PrometheusPolicy source, const std::string& node = "a") {
    if (source.url.empty()) source.url = fmt::format("http://127.0.0.1:{}", web);
    source.window = 10s;
    int unanswered =
        1 + (source.rackQuery.empty() ? 0 : 1) + (source.temperatureQuery.empty() ? 0 : 1);
    const controller::PowerFeed feed(
        {client, "farrier-system", std::bind_front(kube::makeCurlTransport, std::ref(loop))},
        source, [&] { --unanswered; });
    loop.runUntil([&] { return unanswered == 0; });
    return feed.measure({.meta = {node}, .labels = {{"joulie.io/rack", "r1"}}});
  }

  /// Counters that rise evenly from five minutes ago until five minutes from now, and some gauges.
  std::string history() const {
    std::string text;
    const auto now =
        std::chrono::floor<std::chrono::seconds>(loop.now()).time_since_epoch().count();
    for (const auto& [series, watts] : std::vector<std::pair<std::string, int>>{
             {R"(hw_energy_joules_total{k8s_node_name="a",hw_type="gpu",hw_id="0"})", 300},
             {R"(hw_energy_joules_total{k8s_node_name="a",hw_type="fan",hw_id="1"})", 77},
             {R"(hw_energy_joules_total{job="j",instance="i",hw_type="gpu",hw_id="0"})", 250},
             {R"(hw_host_energy_joules_total{k8s_node_name="a"})", 900},
             {R"(kepler_node_cpu_joules_total{node_name="a",zone="package"})", 110},
             {R"(kepler_node_cpu_joules_total{node_name="a",zone="core"})", 77},
             {R"(kepler_node_gpu_joules_total{node_name="a",zone="package"})", 400},
             {R"(kepler_node_package_joules_total{exported_instance="a"})", 120},
             {R"(kepler_node_platform_joules_total{exported_instance="a"})", 800}}) {
      for (int second = 0; second < 600; ++second)
        text += fmt::format("{} {} {}\n", series, 1'000'000 + (watts * second), now - 300 + second);
    }
    for (const char* gauge :
         {R"(hw_power_watts{k8s_node_name="a",hw_type="gpu",hw_id="0"} 999)",
          R"(hw_power_watts{k8s_node_name="a",hw_type="cpu",hw_id="2"} 100)",
          R"(target_info{job="j",instance="i",k8s_node_name="b"} 1)", R"(bmc_watts{host="a"} 0)",
          R"(bmc_watts{host="b"} 640)", R"(pdu_watts{rack="r1"} 31000)", "hall_celsius 27"})
      text += fmt::format("{} {}\n", gauge, now - 30);
    return text + "# EOF\n";
  }

  /// `webConfig` may ask for TLS and a login, and `isUp` then says whether it answers.
  io::Child startPrometheus(const std::string& webConfig = "{}",
                            const std::function<bool()>& isUp = {}) {
    const auto filled = run({"promtool", "tsdb", "create-blocks-from", "openmetrics",
                             dir.write("history", history()), dir.path / "tsdb"});
    EXPECT_EQ(filled.code, 0) << filled.errors;
    auto child = must(io::Child::start(
        {.argv = {"prometheus", "--config.file", dir.write("config", "{}"), "--storage.tsdb.path",
                  dir.path / "tsdb", "--web.config.file", dir.write("web", webConfig),
                  "--web.listen-address", fmt::format("127.0.0.1:{}", web)}},
        dir.path / "log"));
    eventually("Prometheus", [&] {
      return isUp ? isUp() : httpGet(web, "/api/v1/query?query=hall_celsius").contains("27");
    });
    return child;
  }

  TempDir dir;
  io::SystemLoop loop;
  int web = freePort();
  /// The API server, which has one Secret.
  struct SecretServer final : kube::Transport {
    explicit SecretServer(io::Loop& on) : loop(&on) {}
    io::Handle send(const kube::Request& request, const kube::Credential& /*credential*/,
                    Callback done) override {
      const bool exists = request.path == "/api/v1/namespaces/farrier-system/secrets/login";
      return loop->after(0ms, [this, exists, done = std::move(done)] {
        done(exists ? kube::Response{200, dump({{"data", data}})} : notFound());
      });
    }
    io::Loop* loop;
    Json data;
  } secrets{loop};
  kube::Credentials credentials{loop, {}, {}};
  kube::Client client{loop, secrets, credentials};
};

TEST_F(PowerFeeds, EachPresetGivesItsNodesWatts) {
  const io::Child prometheus = startPrometheus();
  const auto wattsOf = [&](PowerPreset preset, bool wholeHost = false,
                           const std::string& node = "a") {
    const auto measured = measure({.preset = preset, .wholeHost = wholeHost}, node);
    EXPECT_THAT(measured.problems, IsEmpty());
    return measured.watts.value_or(-1);
  };
  EXPECT_THAT(wattsOf(PowerPreset::Otel), DoubleNear(400, 0.1))
      << "energy before power, and no fan";
  EXPECT_THAT(wattsOf(PowerPreset::Otel, false, "b"), DoubleNear(250, 0.1))
      << "named only by target_info";
  EXPECT_THAT(wattsOf(PowerPreset::Otel, true), DoubleNear(900, 0.1));
  EXPECT_THAT(wattsOf(PowerPreset::Kepler), DoubleNear(510, 0.1));
  EXPECT_THAT(wattsOf(PowerPreset::KeplerLegacy), DoubleNear(120, 0.1));
  EXPECT_THAT(wattsOf(PowerPreset::KeplerLegacy, true), DoubleNear(800, 0.1));
  const auto own = measure({.preset = PowerPreset::Custom,
                            .query = "bmc_watts",
                            .nodeLabel = "host",
                            .temperatureQuery = "hall_celsius",
                            .rackQuery = "pdu_watts"},
                           "b");
  EXPECT_THAT((std::vector{own.watts, own.celsius, own.rackWatts}), ElementsAre(640, 27, 31000));
}

TEST_F(PowerFeeds, NoAnswerGivesAReasonAndNeverZero) {
  const auto problemOf = [&](const std::string& query) {
    const auto measured =
        measure({.preset = PowerPreset::Custom, .query = query, .nodeLabel = "host"});
    EXPECT_FALSE(measured.watts) << query;
    return measured.problems.at(0);
  };
  EXPECT_THAT(problemOf("bmc_watts"), HasSubstr("is down"));
  const io::Child prometheus = startPrometheus();
  EXPECT_THAT(problemOf("no_such_metric"), HasSubstr("no series for the query"));
  EXPECT_THAT(problemOf("bmc_watts"), HasSubstr("no series for it"));
  EXPECT_THAT(problemOf("bmc_watts / 0"), HasSubstr("no series"));
  EXPECT_THAT(problemOf("sum(&x"), HasSubstr("answered 400"));
  EXPECT_THAT(problemOf("bmc_watts[1m]"), HasSubstr("does not return an instant vector"));
}

TEST_F(PowerFeeds, APrometheusBehindTlsAndALoginIsAskedWithTheSecret) {
  const std::string certificate = dir.path / "tls.crt";
  const std::string key = dir.path / "tls.key";
  ASSERT_EQ(run({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
                 "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate})
                .code,
            0);
  const auto measureWith = [&](const std::string& secret) {
    return measure({.url = fmt::format("https://127.0.0.1:{}", web),
                    .preset = PowerPreset::Custom,
                    .query = "bmc_watts",
                    .nodeLabel = "host",
                    .secretName = secret},
                   "b");
  };
  secrets.data = {{"ca.crt", base64Of(io::readValue(certificate))},
                  {"headers", base64Of("Authorization: Basic " + base64Of("farrier:open"))}};
  // The hash is bcrypt's, of the password "open".
  const io::Child prometheus = startPrometheus(
      fmt::format("{{tls_server_config: {{cert_file: {}, key_file: {}}}, basic_auth_users: "
                  "{{farrier: '$2b$04$geFm1evidqxeK9DUGAhheeu790kVTjwjSWnfPHNN2ZO6tnRT4dUWy'}}}}",
                  certificate, key),
      [&] { return measureWith("login").watts == 640; });

  EXPECT_THAT(measureWith("").problems.at(0), HasSubstr("certificate is not trusted"));
  EXPECT_THAT(measureWith("other").problems.at(0), HasSubstr("the Secret other cannot be used"));
  secrets.data.erase("headers");
  secrets.data["token"] = base64Of("wrong");
  EXPECT_THAT(measureWith("login").problems.at(0), HasSubstr("401, so it refuses the login"));
}

}  // namespace
}  // namespace farrier::testing
