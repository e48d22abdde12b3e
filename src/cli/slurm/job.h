#pragma once

#include "base/time.h"
#include "cli/output.h"

namespace farrier::cli {

/// `farrier explain job/ID` on a Slurm cluster. A job that slurmctld has forgotten is read from
/// accounting.
Result<Shown> explainSlurmJob(std::string_view id, const Output& output, Time now);

}  // namespace farrier::cli
