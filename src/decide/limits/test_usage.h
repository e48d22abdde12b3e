#pragma once

#include "decide/snapshot.h"

namespace farrier::decide {

/// One node's part in the tests that nodes take turns at: burn-ins, idle checks and fabric tests.
struct TestSlotUsage {
  /// The queue in which the node runs a test or waits for one. It is empty if the node does
  /// neither.
  std::string queue;
  /// How many nodes of that queue may run a test at once.
  std::int64_t slots = 0;
  bool runs = false;
  /// The node runs a test that must stop when a job needs it.
  bool givesWay = false;
  /// The node with the earliest rank is first in its queue.
  Time rank;

  /// The nodes with which this one has, or will have, its FabricTests.
  std::string fabricGroup;
  /// This is set once the node can take part.
  std::optional<FabricPeer> peer;
  bool isInFabricTest = false;

  bool operator==(const TestSlotUsage&) const = default;
};

/// What the node uses if its GpuNode has this status.
TestSlotUsage testUsageOf(const Snapshot& snapshot, const GpuNodeStatus& status);

/// The peers that wait come first, and among equals those in the rack of `own`.
std::vector<const FabricPeer*> nearestFirst(std::vector<const FabricPeer*> peers,
                                            const FabricPeer& own);

/// The usage to claim before `next` is stored. It is unset unless `next` takes something: a slot,
/// or the node itself from among the peers.
std::optional<TestSlotUsage> testClaimFor(const Snapshot& snapshot, const GpuNodeStatus& next);

}  // namespace farrier::decide
