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

/// The settings for one GPU model.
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
  /// If this is unset, the agents measure the nodes' watts.
  std::optional<PowerPreset> preset;
  /// The measurement covers the whole server, and not only its CPUs and GPUs.
  bool wholeHost = false;
  Duration window = 5min;
  Duration interval = 30s;
  std::string query;
  /// This label names the node in the results of `query` and `temperatureQuery`.
  std::string nodeLabel = "node";
  /// An empty query is not run.
  std::string temperatureQuery;
  std::string rackQuery;
  std::string rackLabel = "rack";
  /// A Secret in Farrier's namespace. If this is empty, no credentials are sent.
  std::string secretName;

  bool operator==(const PrometheusPolicy&) const = default;
};

struct PowerPolicy {
  bool enable = false;
  Strategy strategy = Strategy::None;
  /// Under QueueAware, this is the lowest percentage.
  std::int64_t performancePercent = 50;
  std::int64_t podsPerNode = 10;
  std::int64_t minPerformanceNodes = 1;
  std::int64_t maxPerformanceNodes = 1'000'000;
  std::int64_t maxSlowdownPercent = 10;
  Watts hostWatts;

  Profiles profiles;
  std::vector<ModelPolicy> models;
  /// This is set if Farrier also manages the nodes that have no GPU.
  std::optional<Profiles> cpuNodes;
  bool sustainedOnlyMultiGpu = false;

  std::optional<PrometheusPolicy> prometheus;
  double rackWatts = 50'000;
};

PowerPolicy readPower(const Field& field);

}  // namespace farrier
