#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// Approves the one repair that the node has open, and no later one.
Result<int> approve(kube::Connection& cluster, const std::string& node);

}  // namespace farrier::cli
