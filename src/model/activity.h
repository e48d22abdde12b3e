#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace farrier {

/// A GPU's usual readings while it has lately worked for a rank.
struct WorkingGpu {
  std::string address;
  std::optional<double> watts;
  std::optional<double> capWatts;
  std::optional<double> celsius;
  std::optional<double> megahertz;
  std::vector<std::string> throttledBy;

  bool operator==(const WorkingGpu&) const = default;
};

/// What one pod of a job does with its GPUs. At most, it leads to an Event and a test.
struct RankActivity {
  std::string podUid;
  std::vector<WorkingGpu> gpus;
  std::map<std::string, double> errors;
  std::optional<Time> quietSince;
  std::int64_t waitingGpus = 0;
  std::vector<std::string> idleGpus;

  bool operator==(const RankActivity&) const = default;
};

}  // namespace farrier
