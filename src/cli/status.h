#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

Result<Shown> status(const Context& context);

/// Prints the status, and then a line for each change until it is interrupted.
Result<Shown> watchStatus(const Context& context);

}  // namespace farrier::cli
