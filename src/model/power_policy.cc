#include "model/power_policy.h"

#include <re2/re2.h>

#include "base/text.h"
#include "model/selector.h"

namespace farrier {
namespace {

using namespace codec::limits;

constexpr double kUsualEcoPercent = 60;

template <NamedEnum E>
void readChoice(const Field& field, std::optional<E>& target) {
  const auto names = enumNames(E{});
  field.schema().setEnum<E>();
  if (field.exists()) target = parseEnum<E>(field.text());
  if (field.exists() && !target) field.reject("one of " + join({names.begin(), names.end()}));
}

void readPercent(const Field& field, std::int64_t& target) {
  field.schema().add({maxLength(4), pattern("^(100|[1-9]?[0-9])%$")});
  field.schema().setDefault(fmt::format("{}%", target));
  std::string text = field.text();
  const bool marked = text.ends_with('%');
  if (marked) text.pop_back();
  const auto amount = parseInteger(text);
  field.read(target, marked && amount >= 0 && amount <= 100 ? amount : std::nullopt,
             "a percentage from 0% to 100%");
}

void readCap(const Field& watts, const Field& percent, Cap& cap) {
  if (watts.exists() || percent.exists()) cap = {};
  readWatts(watts, cap.watts);
  percent.readNumber(cap.percent, 1, 100);
}

enum class PoweredDevices : std::uint8_t { GpusAndCpus, CpusOnly };

PowerSettings readSettings(const Field& field, PowerSettings settings, PoweredDevices devices) {
  // The CRD has no GPU settings for nodes that have no GPU.
  const Field gpu = devices == PoweredDevices::CpusOnly ? field.undeclared() : field;
  const Field gpuWatts =
      gpu("gpuCapWatts",
          "The cap for each GPU, in watts. If gpuCapPercent is also set, the lower cap applies.");
  readCap(gpuWatts,
          gpu("gpuCapPercent", "The cap for each GPU, as a percentage of its default limit."),
          settings.gpuCap);
  const Field cpuWatts = field("cpuCapWatts", "The cap for each CPU package, in watts.");
  readCap(
      cpuWatts,
      field("cpuCapPercent", "The cap for each CPU package, as a percentage of its rated watts."),
      settings.cpuCap);
  readChoice(gpu("gpuGovernor", "A preset for the clocks of each GPU."), settings.gpuGovernor);
  readChoice(field("cpuGovernor", "A preset for the CPU frequency settings (cpufreq)."),
             settings.cpuGovernor);
  if (const Field clock = gpu("gpuClockPercent",
                              "The highest clock under the preset efficient, as a percentage of "
                              "the top clock. Default: 80.");
      clock.exists())
    clock.readInteger(settings.gpuClockPercent.emplace(), 1, 100);
  if (const Field boost =
          field("cpuBoost", "Turns CPU boost on or off. Default: Farrier does not change it.");
      boost.exists())
    boost.readTruth(settings.cpuBoost.emplace());
  return settings;
}

Profiles readProfiles(const Field& field, const Profiles& inherited,
                      PoweredDevices devices = PoweredDevices::GpusAndCpus) {
  return {readSettings(field("performance",
                             "The settings for nodes that are not eco nodes. Farrier changes "
                             "nothing that is not set."),
                       inherited.performance, devices),
          readSettings(field("eco",
                             "The settings for eco nodes. If no cap is set, their GPUs are capped "
                             "at 60%. Under cpuNodes, their CPUs are."),
                       inherited.eco, devices)};
}

PrometheusPolicy readPrometheus(const Field& field) {
  // The address may have no user or query, because people see it.
  static const RE2 kUrl(R"(https?://[-\w.\[\]:]+(/[-\w./~%]*)?)");
  PrometheusPolicy source{
      .url = field("url",
                   "The address of Prometheus, such as http://prometheus-operated.monitoring:9090.",
                   required, maxLength(2048), pattern(R"(^https?://[^@?#\s]+$)"))
                 .text(),
      .wholeHost = field("scope",
                         "What the measurement covers: components is the CPUs and GPUs, and host "
                         "is the whole server. Default: components.",
                         oneOf("components|host"))
                       .text() == "host",
      .query = field("query", "For the preset custom, a query that gives the watts of every node.",
                     maxLength(4096))
                   .text(),
      .temperatureQuery = field("temperatureQuery",
                                "A query that gives degrees Celsius by node, by rack, or as one "
                                "series for all nodes.",
                                maxLength(4096))
                              .text(),
      .rackQuery =
          field("rackQuery", "A query that gives the watts of each rack.", maxLength(4096)).text()};
  if (!RE2::FullMatch(source.url, kUrl))
    field["url"].reject("an address such as http://prometheus.monitoring:9090");
  if (source.url.ends_with('/')) source.url.pop_back();
  readChoice(
      field("preset",
            "The metrics that give each node's watts. Default: otel, or custom if query is set. If "
            "only temperatureQuery or rackQuery is set, the agents measure the watts."),
      source.preset);
  field("window", "The time over which a preset's query calculates a rate.")
      .readDuration(source.window, 10s);
  field("interval", "The time between two queries.").readDuration(source.interval);
  field("nodeLabel", "The label of a series that has the node's name.", maxLength(253))
      .readText(source.nodeLabel);
  field("rackLabel", "The label of a series that has the rack's name.", maxLength(253))
      .readText(source.rackLabel);
  const Field secret = field(
      "secretName",
      "A Secret in Farrier's namespace, for a Prometheus behind a login. It may have the keys "
      "token, ca.crt and headers.",
      maxLength(253));
  secret.readText(source.secretName);
  if (secret.exists() && !isObjectName(source.secretName)) secret.reject("the name of a Secret");
  if (field["scope"].exists() && !source.wholeHost && field["scope"].text() != "components")
    field["scope"].reject("components or host");

  if (!source.preset && !source.query.empty()) source.preset = PowerPreset::Custom;
  if (!source.preset && source.temperatureQuery.empty() && source.rackQuery.empty())
    source.preset = PowerPreset::Otel;
  if ((source.preset == PowerPreset::Custom) == source.query.empty())
    field["query"].complain(source.query.empty() ? "is needed with the preset custom"
                                                 : "is allowed only with the preset custom");
  if (source.preset == PowerPreset::Kepler && source.wholeHost)
    field["scope"].complain("cannot be host, which the preset kepler does not measure");
  return source;
}

void readStrategy(const Field& field, PowerPolicy& policy) {
  std::optional<Strategy> strategy;
  readChoice(field("strategy",
                   "How Farrier chooses the caps. With None, it lowers caps only to meet a "
                   "PowerBudget. Default: None, or Static if performanceShare or eco is set."),
             strategy);
  const bool hasSplit = field["performanceShare"].exists() || field["eco"].exists();
  policy.strategy = strategy.value_or(hasSplit ? Strategy::Static : Strategy::None);
  if (policy.strategy == Strategy::QueueAware) policy.performancePercent = 60;
  readPercent(
      field("performanceShare",
            "The percentage of nodes that are performance nodes under Static, or the lowest "
            "percentage under QueueAware. Default: 50% under Static, and 60% under QueueAware."),
      policy.performancePercent);
  readPercent(
      field("maxSlowdown", "How much longer a job may take because of the strategy Efficient."),
      policy.maxSlowdownPercent);
  readWatts(field("hostWatts",
                  "For the strategy Efficient, the watts that a busy node draws apart from its "
                  "GPUs. Default: 125 for each GPU."),
            policy.hostWatts);

  const Field queue = field("queue", "Settings for the strategy QueueAware.");
  queue("podsPerNode",
        "Farrier keeps one performance node for this many running or waiting performance pods.")
      .readInteger(policy.podsPerNode, 1);
  queue("minNodes", "The lowest number of performance nodes.")
      .readInteger(policy.minPerformanceNodes, 0);
  queue("maxNodes", "The highest number of performance nodes.")
      .readInteger(policy.maxPerformanceNodes, 0);
  if (policy.minPerformanceNodes > policy.maxPerformanceNodes)
    queue["minNodes"].complain("is above maxNodes");
}

}  // namespace

PowerPolicy readPower(const Field& field) {
  PowerPolicy policy{.profiles =
                         readProfiles(field, {.eco = {.gpuCap = {.percent = kUsualEcoPercent}}})};
  field("enable", "If true, Farrier manages the power of the nodes.").readTruth(policy.enable);
  field("sustainedOnlyMultiGpu",
        "If true, the preset sustained applies only while a pod with two or more GPUs runs.")
      .readTruth(policy.sustainedOnlyMultiGpu);
  readStrategy(field, policy);
  for (const Field& entry :
       field("models",
             "Settings for particular GPU models, which override power.performance and power.eco. "
             "If several entries match, the one whose name has the most words applies.",
             maxItems(64))
           .items()) {
    policy.models.push_back(
        {entry("name", "Words that the model's name must all contain, such as H100 NVL.", required,
               minLength(1), maxLength(128))
             .text(),
         readProfiles(entry, policy.profiles),
         readCurve(entry("curve",
                         "For the strategy Efficient, the model's speed under several caps, as "
                         "`farrier-burn sweep` prints it.",
                         minItems(2), maxItems(64)))});
    if (wordsMatched(entry["name"].text(), entry["name"].text()) == 0)
      entry["name"].reject("words of a model's name, such as H100 NVL");
  }

  bool takesCpuNodes = false;
  const Field cpuNodes = field("cpuNodes", "Settings for the selected nodes that have no GPU.");
  cpuNodes("enable", "If true, Farrier also manages the power of nodes that have no GPU.")
      .readTruth(takesCpuNodes);
  policy.cpuNodes = readProfiles(cpuNodes, {.eco = {.cpuCap = {.percent = kUsualEcoPercent}}},
                                 PoweredDevices::CpusOnly);
  if (!takesCpuNodes) policy.cpuNodes.reset();

  const Field prometheus =
      field("prometheus", "Lets Farrier read power and temperature measurements from Prometheus.");
  if (prometheus.exists()) policy.prometheus = readPrometheus(prometheus);
  Watts rack = policy.rackWatts;
  field("rackWatts", "The draw of a rack, in watts, at which its supply stress is 100.")
      .readNumber(rack, 1, 1e10);
  policy.rackWatts = rack.value_or(policy.rackWatts);
  return policy;
}

}  // namespace farrier
