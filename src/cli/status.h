#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// Prints each GPU node's phase and the reason for it.
Result<int> status(kube::Connection& cluster, bool json);

}  // namespace farrier::cli
