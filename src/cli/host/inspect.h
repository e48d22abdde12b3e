#pragma once

#include "cli/output.h"
#include "host/options.h"

namespace farrier::cli {

/// Reads this host and changes nothing on it. Returns 0 for healthy, 1 if a fault needs action, and
/// 2 if it could not tell.
Result<Shown> inspect(const host::Options& options, const Output& output);

}  // namespace farrier::cli
