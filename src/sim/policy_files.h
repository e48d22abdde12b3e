#pragma once

#include "model/fleet_policy.h"

namespace farrier::sim {

/// The valid FleetPolicies in these files, or with none, one in mode Auto that repairs.
Result<std::vector<FleetPolicy>> readPolicies(const std::vector<std::string>& files);

}  // namespace farrier::sim
