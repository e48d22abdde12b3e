#pragma once

#include "model/config_map.h"
#include "model/fleet_policy.h"

namespace farrier::controller {

/// The policy with the mappings of its mappingsFrom behind its own, or with what is wrong with them
/// among its problems. `source` is null if there is no such ConfigMap in the namespace `ns`.
FleetPolicy withMappingsFrom(FleetPolicy policy, const ConfigMap* source, std::string_view ns);

}  // namespace farrier::controller
