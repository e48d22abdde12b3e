#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/gpu_node.h"

namespace farrier {

struct FleetStateSpec {
  std::optional<Hold> pause;
  /// By policy: faults that began up to this time no longer count towards its breaker.
  std::map<std::string, Time> breakerResets;
};

struct TrippedBreaker {
  std::string policy;
  Time since;
  /// The nodes with an open fault, and the nodes in the pool.
  std::int64_t faulty = 0;
  std::int64_t nodes = 0;
  /// When the newest of those faults began, by the clock that dated it.
  Time lastFaultAt;
  /// What the faulty nodes share, such as "driver 570.86".
  std::vector<std::string> inCommon;

  bool operator==(const TrippedBreaker&) const = default;
};

struct FleetStateStatus {
  std::vector<TrippedBreaker> breakers;

  bool operator==(const FleetStateStatus&) const = default;
};

/// What holds for the whole fleet and is never kept in Git. There is one, or none yet.
struct FleetState {
  static constexpr Resource kResource{kApiVersion, "FleetState", "fleetstates"};
  static constexpr const char* kName = "fleet";

  Meta meta;
  FleetStateSpec spec;
  FleetStateStatus status;
};

}  // namespace farrier
