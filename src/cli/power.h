#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// `farrier power`. With a `node`, only that node, its budgets and its pods.
Result<Shown> showPower(const Context& context, const std::string& node);

}  // namespace farrier::cli
