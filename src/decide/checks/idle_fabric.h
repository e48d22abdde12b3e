#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

/// After its own idle check, a node tests the network with other idle nodes.
namespace farrier::decide {

/// Whether the node's jobs have cast doubt on it since `testedAt`.
inline bool isSuspected(const Snapshot& at, std::optional<Time> testedAt) {
  return at.suspicion != nullptr && at.suspicion->since > testedAt;
}

bool isFreeForFabricCheck(const Snapshot& at);
bool owesFabricCheck(const Snapshot& at, const IdleCheck& check);

/// Starts or joins a FabricTest of idle nodes, and takes its result.
Decision checkFabricWhenIdle(const Situation& situation);

}  // namespace farrier::decide
