#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// Takes over the terminal until the person quits.
Result<Shown> top(const Context& context);

}  // namespace farrier::cli
