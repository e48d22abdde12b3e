#pragma once

#include <set>

#include "model/fleet_policy.h"
#include "sim/replay/trace.h"

namespace farrier::sim {

/// What a trace does not tell about a site.
struct Site {
  /// The size of the pool. It is raised to the number of nodes in the trace.
  std::int64_t nodes = 0;
  std::int64_t gpus = 8;
  std::int64_t rackSize = 16;
  Duration jobLength = 24h;
  Duration stopTime = 1min;
  Duration resetTime = 1min;
  Duration rebootTime = 10min;
  Duration testTime = 5min;
  /// How long a person takes to answer a call.
  Duration responseTime = 1h;
};

/// A period in which a node was faulty or tainted.
struct NodeOutage {
  std::string node;
  Time from;
  Time until;
  /// When the node's job was first evicted.
  std::optional<Time> evictedAt;
};

struct Downtime {
  /// The GPU hours of nodes that were faulty or tainted.
  double gpuHoursLost = 0;
  std::int64_t jobsInterrupted = 0;
  std::int64_t resets = 0;
  std::int64_t reboots = 0;
  std::int64_t powerCycles = 0;
  std::int64_t callsOnAPerson = 0;
  /// The length of each period in which a node was faulty or tainted, shortest first.
  std::vector<Duration> repairTimes;
  std::vector<NodeOutage> outages;
};

/// The nodes of the trace, and as many more as the pool has.
std::set<std::string> nodesOf(const Trace& trace, const Site& site);

/// Runs the controller's own decisions over the trace. With no policy, it gives what was recorded.
Downtime replay(const Trace& trace, const FleetPolicy* policy, const Site& site);

}  // namespace farrier::sim
