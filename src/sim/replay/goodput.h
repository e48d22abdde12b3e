#pragma once

#include "sim/replay/replay.h"

namespace farrier::sim {

/// Gang jobs that never end. Each goes back to its last checkpoint when it loses a node.
struct Training {
  std::int64_t jobs = 1;
  std::int64_t jobNodes = 64;
  Duration checkpointEvery = 1h;
  /// From the placing of a job's pods to its first step.
  Duration startTime = 5min;
  /// A job that hangs ends by itself after this long. With 0, it never does.
  Duration jobTimeout{};
};

struct Goodput {
  /// The share of the jobs' time whose work was kept.
  double share = 0;
  std::int64_t restarts = 0;
  /// From the moment when a job stopped until its pods were placed again, summed over the jobs.
  Duration untilRestart{};
  /// The part of that in which the first cause was a dead GPU.
  Duration afterDeadGpu{};
};

/// Places the jobs on the nodes of a replay, which has had these outages.
Goodput goodputOf(const Trace& trace, const std::vector<NodeOutage>& outages, const Site& site,
                  const Training& training);

}  // namespace farrier::sim
