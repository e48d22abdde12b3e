#pragma once

#include "model/fleet_policy.h"

namespace farrier::slurm {

using Policies = std::map<std::string, FleetPolicy>;

inline constexpr std::size_t kMaxPolicyFileBytes = std::size_t{4} << 20U;

/// The FleetPolicies in a file. What needs Kubernetes is turned off, and named in `warnings`.
Result<Policies> parsePolicies(std::string_view text);

}  // namespace farrier::slurm
