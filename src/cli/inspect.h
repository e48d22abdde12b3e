#pragma once

#include "host/options.h"

namespace farrier::cli {

/// Reads this host and changes nothing on it. Returns 0 for healthy, 1 if a fault needs action, and
/// 2 if it could not tell.
Result<int> inspect(const host::Options& options, bool json);

}  // namespace farrier::cli
