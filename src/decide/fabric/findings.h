#pragma once

#include "decide/fabric/evidence.h"

/// Tells a node from a rail and from a switch.
namespace farrier::decide {

/// A finding for each node that has not passed its pairs. `obstacles` has why each busy node is
/// not free.
std::vector<FabricFinding> findingsAboutNodes(const Isolation& nodes,
                                              const FabricEvidence& evidence,
                                              const std::map<std::string, std::string>& obstacles);

/// Why a group has failed, although each of its nodes has passed in a pair.
std::vector<FabricFinding> findingsAboutGroup(const Isolation& racks, const std::string& failure);

}  // namespace farrier::decide
