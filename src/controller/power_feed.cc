#include "controller/power_feed.h"

#include "base/text.h"
#include "controller/redfish.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

constexpr Duration kTimeout = 10s;
/// The Secret is read again this often, because tokens are rotated.
constexpr Duration kLoginInterval = 1min;
/// This is enough for a few hundred thousand series.
constexpr std::size_t kMaxMebibytes = 32;

/// A query for an OpenTelemetry metric, grouped by `keys`. The node's name may be a label of the
/// metric itself, or only of its target_info. `window` is empty for a gauge.
std::string otelSeries(std::string_view metric, std::string_view matcher, std::string_view window,
                       std::string_view keys) {
  const auto select = [&](std::string_view node) {
    const auto series = fmt::format("{}{{{}k8s_node_name{}}}", metric, matcher, node);
    return window.empty() ? series : fmt::format("rate({}[{}])", series, window);
  };
  return fmt::format(
      "max by ({0}) ({1} or {2} * on (job, instance) group_left (k8s_node_name) "
      "max by (job, instance, k8s_node_name) (target_info and on (job, instance) {2}))",
      keys, select("!=\"\""), select("=\"\""));
}

std::string otelQuery(bool wholeHost, std::string_view window) {
  const std::string prefix = wholeHost ? "hw_host_" : "hw_";
  const std::string_view keys = wholeHost ? "k8s_node_name" : "k8s_node_name, hw_type, hw_id";
  const std::string_view matcher = wholeHost ? "" : R"(hw_type=~"cpu|gpu", )";
  return fmt::format("sum by (k8s_node_name) ({} or {})",
                     otelSeries(prefix + "energy_joules_total", matcher, window, keys),
                     otelSeries(prefix + "power_watts", matcher, "", keys));
}

// Without a label to tell them apart, `or` would drop the GPUs' series.
std::string keplerQuery(std::string_view node, std::string_view cpu, std::string_view window) {
  return fmt::format(
      R"(sum by ({0}) (label_replace(rate({1}[{2}]), "part", "cpu", "", "") or )"
      R"(label_replace(rate(kepler_node_gpu_joules_total[{2}]), "part", "gpu", "", "")))",
      node, cpu, window);
}

}  // namespace

std::string wattsQuery(const PrometheusPolicy& source) {
  const auto window = fmt::format("{}s", source.window / 1s);
  if (source.preset == PowerPreset::Otel) return otelQuery(source.wholeHost, window);
  if (source.preset == PowerPreset::Kepler)
    return keplerQuery("node_name", R"(kepler_node_cpu_joules_total{zone="package"})", window);
  if (source.preset != PowerPreset::KeplerLegacy) return source.query;
  return source.wholeHost
             ? fmt::format(
                   "sum by (exported_instance) (rate(kepler_node_platform_joules_total[{}]))",
                   window)
             : keplerQuery("exported_instance", "kepler_node_package_joules_total", window);
}

PowerFeed::PowerFeed(Access access, PrometheusPolicy source, io::Task onChange)
    : access_(std::move(access)),
      source_(std::move(source)),
      onChange_(std::move(onChange)),
      watts_{wattsQuery(source_),
             {source_.nodeLabel, "k8s_node_name", "node_name", "exported_instance"}},
      celsius_{source_.temperatureQuery, {source_.nodeLabel, "k8s_node_name", source_.rackLabel}},
      racks_{source_.rackQuery, {source_.rackLabel}} {
  source_.secretName.empty() ? connect({}) : readLogin();
}

void PowerFeed::readLogin() {
  readingLogin_ = access_.client.send(
      kube::get(kSecret, {source_.secretName, access_.ns}), [this](const kube::Reply& secret) {
        auto login =
            secret ? prometheusLoginIn(secret->root()) : fail("{}", secret.error().message);
        // An outage of the API server does not make the last login wrong.
        const bool keepsLast = transport_ && !secret && !secret.error().objectMissing;
        if (login) {
          connect(std::move(*login));
        } else if (!keepsLast) {
          stop(fmt::format("the Secret {} cannot be used: {}", source_.secretName,
                           shorten(printable(login.error().message), 300)));
        }
        readingLogin_ = access_.client.loop().after(
            login ? kLoginInterval : std::min(kLoginInterval, source_.interval),
            [this] { readLogin(); });
      });
}

void PowerFeed::stop(const std::string& problem) {
  for (Query* query : {&watts_, &celsius_, &racks_}) {
    query->step = {};
    query->values.clear();
    query->problem = problem;
  }
  transport_.reset();
  onChange_();
}

void PowerFeed::connect(PrometheusLogin login) {
  const bool isConnected = transport_ && login.caPem == login_.caPem;
  login_ = std::move(login);
  if (isConnected) return;
  // The requests that are under way must end before their transport does.
  for (Query* query : {&watts_, &celsius_, &racks_}) query->step = {};
  transport_ = access_.dial(
      {.endpoint = {.server = source_.url, .caPem = login_.caPem, .title = "Prometheus"},
       .maxResponseMebibytes = kMaxMebibytes});
  for (Query* query : {&watts_, &celsius_, &racks_}) {
    if (!query->text.empty()) ask(*query);
  }
}

void PowerFeed::ask(Query& query) {
  query.step = transport_->send(
      {.path = "/api/v1/query?query=" + kube::escaped(query.text), .timeout = kTimeout},
      login_.credential, [this, &query](const Result<kube::Response>& response) {
        query.values.clear();
        const auto outcome = read(query, response);
        query.problem = outcome ? "" : shorten(printable(outcome.error().message), 300);
        onChange_();
        query.step = access_.client.loop().after(source_.interval, [this, &query] { ask(query); });
      });
}

Result<> PowerFeed::read(Query& query, const Result<kube::Response>& response) const {
  // curl's message is not used. It includes a duration, so the status would change at every
  // attempt.
  if (!response)
    return fail("Prometheus at {} is down{}, or its response was incomplete", source_.url,
                source_.url.starts_with("https") ? ", its certificate is not trusted" : "");
  if (response->status == 401 || response->status == 403) {
    return fail("Prometheus answered {}, so it {}", response->status,
                source_.secretName.empty()
                    ? "needs a login; set power.prometheus.secretName"
                    : "refuses the login in the Secret " + source_.secretName);
  }
  const auto answer = JsonDocument::parse(response->body).value_or(JsonDocument());
  if (answer["status"].text() != "success")
    return fail("Prometheus answered {} {}", response->status,
                answer["error"].exists() ? answer["error"].text() : "with no result");
  if (answer["data"]["resultType"].text() != "vector")
    return fail("the query does not return an instant vector");
  for (const JsonView series : answer["data"]["result"].items()) {
    const auto sample = series["value"].items();
    const auto value = sample.size() == 2 ? parseDecimal(sample.back().text()) : std::nullopt;
    if (!value || std::abs(*value) > 1e10) continue;
    const auto label = std::ranges::find_if(
        query.labels, [&](const auto& each) { return series["metric"][each].exists(); });
    const auto [slot, added] = query.values.emplace(
        label == query.labels.end() ? "" : series["metric"][*label].text(), *value);
    if (!added)
      slot->second = &query == &celsius_ ? std::max(slot->second, *value) : slot->second + *value;
  }
  return query.values.empty() ? fail("Prometheus has no series for the query") : Result<>();
}

std::optional<double> PowerFeed::Query::find(std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

decide::PowerMeasurement PowerFeed::measure(const Node& node) const {
  decide::PowerMeasurement measured;
  const auto take = [&](const Query& query, std::optional<double> value, std::string_view what) {
    if (value || query.text.empty()) return value;
    const std::string lack =
        query.values.contains("")
            ? fmt::format("Prometheus has series with no label \"{}\"", query.labels.front())
            : "Prometheus has no series for it, or none with a plausible value";
    measured.problems.push_back(
        fmt::format("No {}: {}.", what, query.problem.empty() ? lack : query.problem));
    return value;
  };
  // An exporter that cannot read its sensor often says 0.
  const auto unlessZero = [](Watts watts) { return watts >= 1 ? watts : std::nullopt; };
  measured.watts = take(watts_, unlessZero(watts_.find(node.meta.name)), "watts for the node");
  if (!node.rack().empty())
    measured.rackWatts = take(racks_, unlessZero(racks_.find(node.rack())), "watts for its rack");
  auto celsius = celsius_.find(node.meta.name);
  if (!celsius) celsius = celsius_.find(node.rack());
  measured.celsius = take(celsius_, celsius ? celsius : celsius_.find(""), "temperature");
  return measured;
}

}  // namespace farrier::controller
