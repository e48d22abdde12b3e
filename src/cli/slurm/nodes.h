#pragma once

#include "slurm/note.h"

namespace farrier::cli {

/// The nodes in a host list, or all if it is empty. A name that Slurm does not know is an error.
Result<std::vector<slurm::SlurmNode>> readSlurmNodes(const std::string& hostList);

/// The node as its note shows it; unset if it has none.
std::optional<GpuNode> gpuNodeOf(const slurm::SlurmNode& node, Time now);
/// As much of the node's policy as says which commands apply; unset if it has no note.
std::optional<FleetPolicy> policyOf(const slurm::SlurmNode& node);

}  // namespace farrier::cli
