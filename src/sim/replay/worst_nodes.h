#pragma once

#include "sim/replay/slurm_trace.h"

namespace farrier::sim {

struct NodeTally {
  std::string node;
  std::int64_t faults = 0;
  Duration timeOut{};
  /// The lost jobs that ended within five minutes of one of its faults.
  std::int64_t jobsLost = 0;
};

/// The ten nodes that lost the most jobs, and then those with the most faults and the most time
/// out.
std::vector<NodeTally> worstNodes(const Trace& trace, const std::vector<LostJob>& jobs);

}  // namespace farrier::sim
