#include "model/power_policy.h"

#include <re2/re2.h>

#include "base/text.h"

namespace farrier {
namespace {

constexpr double kUsualEcoPercent = 60;

template <NamedEnum E>
void readChoice(const Field& field, std::optional<E>& target) {
  const auto names = enumNames(E{});
  if (field.exists()) target = parseEnum<E>(field.text());
  if (field.exists() && !target) field.reject("one of " + join({names.begin(), names.end()}));
}

void readPercent(const Field& field, std::int64_t& target) {
  std::string text = field.text();
  const bool marked = text.ends_with('%');
  if (marked) text.pop_back();
  const auto amount = parseInteger(text);
  field.read(target, marked && amount >= 0 && amount <= 100 ? amount : std::nullopt,
             "a percentage from 0% to 100%");
}

void readCap(const Field& profile, const std::string& device, Cap& cap) {
  const Field watts = profile[device + "CapWatts"];
  const Field percent = profile[device + "CapPercent"];
  if (watts.exists() || percent.exists()) cap = {};
  readWatts(watts, cap.watts);
  percent.readNumber(cap.percent, 1, 100);
}

PowerSettings readSettings(const Field& field, PowerSettings settings) {
  readCap(field, "gpu", settings.gpuCap);
  readCap(field, "cpu", settings.cpuCap);
  readChoice(field["gpuGovernor"], settings.gpuGovernor);
  readChoice(field["cpuGovernor"], settings.cpuGovernor);
  if (const Field clock = field["gpuClockPercent"]; clock.exists())
    clock.readInteger(settings.gpuClockPercent.emplace(), 1, 100);
  if (const Field boost = field["cpuBoost"]; boost.exists())
    boost.readTruth(settings.cpuBoost.emplace());
  return settings;
}

Profiles readProfiles(const Field& field, const Profiles& inherited) {
  return {readSettings(field["performance"], inherited.performance),
          readSettings(field["eco"], inherited.eco)};
}

PrometheusPolicy readPrometheus(const Field& field) {
  // No user or query, as the address is shown to people.
  static const RE2 kUrl(R"(https?://[-\w.\[\]:]+(/[-\w./~%]*)?)");
  PrometheusPolicy source{.url = field["url"].text(),
                          .wholeHost = field["scope"].text() == "host",
                          .query = field["query"].text(),
                          .temperatureQuery = field["temperatureQuery"].text(),
                          .rackQuery = field["rackQuery"].text()};
  if (!RE2::FullMatch(source.url, kUrl))
    field["url"].reject("an address such as http://prometheus.monitoring:9090");
  if (source.url.ends_with('/')) source.url.pop_back();
  readChoice(field["preset"], source.preset);
  field["window"].readDuration(source.window, 10s);
  field["interval"].readDuration(source.interval);
  field["nodeLabel"].readText(source.nodeLabel);
  field["rackLabel"].readText(source.rackLabel);
  if (field["scope"].exists() && !source.wholeHost && field["scope"].text() != "components")
    field["scope"].reject("components or host");

  if (!source.preset && !source.query.empty()) source.preset = PowerPreset::Custom;
  if (!source.preset && source.temperatureQuery.empty() && source.rackQuery.empty())
    source.preset = PowerPreset::Otel;
  if ((source.preset == PowerPreset::Custom) == source.query.empty())
    field["query"].complain(source.query.empty() ? "is needed with the preset custom"
                                                 : "goes only with the preset custom");
  if (source.preset == PowerPreset::Kepler && source.wholeHost)
    field["scope"].complain("cannot be host, which the preset kepler does not measure");
  return source;
}

void readStrategy(const Field& field, PowerPolicy& policy) {
  std::optional<Strategy> strategy;
  readChoice(field["strategy"], strategy);
  const bool hasSplit = field["performanceShare"].exists() || field["eco"].exists();
  policy.strategy = strategy.value_or(hasSplit ? Strategy::Static : Strategy::None);
  if (policy.strategy == Strategy::QueueAware) policy.performancePercent = 60;
  readPercent(field["performanceShare"], policy.performancePercent);
  readPercent(field["maxSlowdown"], policy.maxSlowdownPercent);
  readWatts(field["hostWatts"], policy.hostWatts);

  const Field queue = field["queue"];
  queue["podsPerNode"].readInteger(policy.podsPerNode, 1);
  queue["minNodes"].readInteger(policy.minPerformanceNodes, 0);
  queue["maxNodes"].readInteger(policy.maxPerformanceNodes, 0);
  if (policy.minPerformanceNodes > policy.maxPerformanceNodes)
    queue["minNodes"].complain("is above maxNodes");
}

}  // namespace

PowerPolicy readPower(const Field& field) {
  PowerPolicy policy{.profiles =
                         readProfiles(field, {.eco = {.gpuCap = {.percent = kUsualEcoPercent}}})};
  field["enable"].readTruth(policy.enable);
  field["sustainedOnlyMultiGpu"].readTruth(policy.sustainedOnlyMultiGpu);
  readStrategy(field, policy);
  for (const Field& entry : field["models"].items()) {
    policy.models.push_back(
        {entry["name"].text(), readProfiles(entry, policy.profiles), readCurve(entry["curve"])});
    if (wordsMatched(entry["name"].text(), entry["name"].text()) == 0)
      entry["name"].reject("words of a model's name, such as H100 NVL");
  }

  bool takesCpuNodes = false;
  field["cpuNodes"]["enable"].readTruth(takesCpuNodes);
  policy.cpuNodes =
      readProfiles(field["cpuNodes"], {.eco = {.cpuCap = {.percent = kUsualEcoPercent}}});
  if (!takesCpuNodes) policy.cpuNodes.reset();

  if (field["prometheus"].exists()) policy.prometheus = readPrometheus(field["prometheus"]);
  Watts rack;
  field["rackWatts"].readNumber(rack, 1, 1e10);
  policy.rackWatts = rack.value_or(policy.rackWatts);
  return policy;
}

}  // namespace farrier
