#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// What Farrier did to a node, why, what the node waits for now, and why nothing else happens.
Result<Shown> explain(const Context& context, const std::string& node);

}  // namespace farrier::cli
