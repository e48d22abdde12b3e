#pragma once

#include "kube/connection.h"
#include "model/fleet_state.h"

namespace farrier::cli {

Result<int> status(kube::Connection& cluster, bool json);

/// What holds for the whole fleet, and then a table of its nodes.
std::string describeFleet(const FleetState& fleet, const std::vector<GpuNode>& records);

}  // namespace farrier::cli
