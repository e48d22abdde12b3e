#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// `farrier power`. With a `node`, only that node, its budgets and its pods.
Result<int> showPower(kube::Connection& cluster, const std::string& node, bool json);

}  // namespace farrier::cli
