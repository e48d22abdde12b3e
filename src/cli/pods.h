#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// `farrier pods`. Here `-l` and `-n` select pods. `node` may be empty for all.
Result<Shown> showPods(const Context& context, const std::string& node);

}  // namespace farrier::cli
