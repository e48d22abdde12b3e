#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/node_report.h"

/// What a node's GPUs are doing. It is only ever shown, and decides nothing.
namespace farrier {

struct GpuUsage {
  std::string address;
  std::optional<double> watts;
  std::optional<double> capWatts;
  std::optional<double> celsius;
  std::optional<double> busyPercent;
  std::optional<double> memoryBytes;
  std::optional<double> capacityBytes;
  std::optional<double> megahertz;
  std::vector<std::string> throttledBy;
  /// Unset if the driver counts no errors. It has only the kinds that have occurred.
  std::optional<std::map<std::string, double>> errors;
};

struct PodUsage {
  std::string uid;
  std::vector<std::string> gpus;
  double memoryBytes = 0;
  std::optional<double> spilledBytes;
  std::optional<double> watts;
};

struct Usage {
  std::optional<Time> sampledAt;
  std::vector<GpuUsage> gpus;
  std::vector<PodUsage> pods;
  std::map<std::string, double> wattHoursByDay;
};

/// The part of a NodeReport that the controller has no use for, and does not cache.
struct NodeUsage {
  static constexpr Resource kResource = NodeReport::kResource;

  Meta meta;
  Usage usage;
};

inline std::string dayOf(Time time) {
  return formatTime(time).substr(0, 10);
}

template <>
Usage fromJson<Usage>(JsonView json);
template <>
NodeUsage fromJson<NodeUsage>(JsonView json);
template <>
Json toJson<Usage>(const Usage& value);

}  // namespace farrier
