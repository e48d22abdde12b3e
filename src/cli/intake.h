#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// `farrier intake`.
Result<Shown> showIntake(const Context& context);

}  // namespace farrier::cli
