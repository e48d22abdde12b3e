#pragma once

#include <vector>

#include "model/meta.h"

namespace farrier {

struct CauseTotal {
  std::string cause;
  std::int64_t outages = 0;
  std::int64_t gpuSeconds = 0;
  std::int64_t nodeSeconds = 0;
};

struct NodeTotal {
  std::string node;
  std::int64_t failures = 0;
  std::int64_t gpuSeconds = 0;
};

/// One UTC day's part of the figures that no GpuNode has any longer.
struct ReportDay {
  Time from;
  std::int64_t gpuSeconds = 0;
  std::int64_t nodeSeconds = 0;
  std::int64_t arrived = 0;
  std::int64_t departed = 0;
  std::int64_t faults = 0;
  std::int64_t faultsBeforeJob = 0;
  std::int64_t neededPerson = 0;
  std::vector<CauseTotal> causes;
  std::vector<NodeTotal> nodes;
  std::vector<std::int64_t> repairSeconds;
  std::int64_t jobsInterrupted = 0;
  std::int64_t jobGpuSeconds = 0;
};

struct ReportMonthStatus {
  std::vector<ReportDay> days;
  std::vector<std::string> added;
};

/// What `farrier report` needs of the nodes that have gone, for one month. Its name is the month,
/// such as 2027-01. Its size does not grow with the number of those nodes.
struct ReportMonth {
  static constexpr Resource kResource{kApiVersion, "ReportMonth", "reportmonths"};

  Meta meta;
  ReportMonthStatus status;
};

inline std::string monthOf(Time time) {
  return formatTime(time).substr(0, 7);
}

}  // namespace farrier
