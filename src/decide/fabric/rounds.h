#pragma once

#include "decide/decision.h"
#include "decide/fabric/trial.h"

namespace farrier::decide {

struct FabricDecision {
  FabricTestStatus status;
  /// Create these once the status has been stored.
  std::vector<GpuTest> missing;
  std::optional<Time> wakeAt;
};

/// Tests disjoint pairs, then each suspect with nodes that have passed, then the whole group, and
/// if that fails its racks in pairs. A round begins when the one before has ended.
FabricDecision decideFabricTest(const FabricTest& test, const FabricInputs& inputs, Time now);

/// When to delete a test that has ended; unset if a person created it.
std::optional<Time> expiryOf(const FabricTest& test);

}  // namespace farrier::decide
