#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

Result<Shown> status(const Context& context);

/// As `selectNodes`, once a list has shown that GpuNodes can be read. A watch would try for ever,
/// even where it can never work.
Result<Selection> selectToWatch(const Context& context);

/// Prints the status, and then a line for each change until it is interrupted.
Result<Shown> watchStatus(const Context& context);

}  // namespace farrier::cli
