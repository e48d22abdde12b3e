#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// Prints what Farrier did to a node, why, and what the node waits for now.
Result<int> explain(kube::Connection& cluster, const std::string& node, bool json);

}  // namespace farrier::cli
