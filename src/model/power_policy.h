#pragma once

#include "model/power_curve.h"

namespace farrier {

enum class Strategy : std::uint8_t { None, Static, QueueAware, Efficient };
constexpr auto enumNames(Strategy /*tag*/) {
  return std::array{"None", "Static", "QueueAware", "Efficient"};
}

struct Profiles {
  PowerSettings performance;
  PowerSettings eco;
};

/// What differs for one GPU model.
struct ModelPolicy {
  std::string name;
  Profiles profiles;
  PowerCurve curve;
};

enum class PowerPreset : std::uint8_t { Otel, Kepler, KeplerLegacy, Custom };
constexpr auto enumNames(PowerPreset /*tag*/) {
  return std::array{"otel", "kepler", "kepler-legacy", "custom"};
}

struct PrometheusPolicy {
  std::string url;
  /// Unset leaves the nodes' watts to their agents.
  std::optional<PowerPreset> preset;
  /// The whole server, and not only its CPUs and GPUs.
  bool wholeHost = false;
  Duration window = 5min;
  Duration interval = 30s;
  std::string query;
  /// Of `query` and `temperatureQuery`.
  std::string nodeLabel = "node";
  /// Each is empty for none.
  std::string temperatureQuery;
  std::string rackQuery;
  std::string rackLabel = "rack";

  bool operator==(const PrometheusPolicy&) const = default;
};

struct PowerPolicy {
  bool enable = false;
  Strategy strategy = Strategy::None;
  /// Under QueueAware, the least.
  std::int64_t performancePercent = 50;
  std::int64_t podsPerNode = 10;
  std::int64_t minPerformanceNodes = 1;
  std::int64_t maxPerformanceNodes = 1'000'000;
  /// How much longer Efficient may make a job take.
  std::int64_t maxSlowdownPercent = 10;
  /// What a busy node draws besides its GPUs.
  Watts hostWatts;

  Profiles profiles;
  std::vector<ModelPolicy> models;
  /// Set if the nodes with no GPU are managed too.
  std::optional<Profiles> cpuNodes;
  bool sustainedOnlyMultiGpu = false;

  std::optional<PrometheusPolicy> prometheus;
  /// At which a rack's supply stress is 100.
  double rackWatts = 50'000;
};

PowerPolicy readPower(const Field& field);

}  // namespace farrier
