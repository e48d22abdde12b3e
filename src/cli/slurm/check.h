#pragma once

#include "cli/output.h"
#include "slurm/node_host.h"

namespace farrier::cli {

/// `farrier check`. With `drains`, it also drains a faulty node, and resumes one that it has
/// drained once the fault has gone.
Result<Shown> checkSlurmNode(const slurm::Files& files, bool drains, Time now);

}  // namespace farrier::cli
