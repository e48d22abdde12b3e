#pragma once

#include "kube/connection.h"

namespace farrier::cli {

/// The fleet's outliers and slowing GPUs, or with `all` every GPU.
Result<int> rankGpus(kube::Connection& cluster, bool all, bool json);
Result<int> showGpu(kube::Connection& cluster, const std::string& serial, bool json);

}  // namespace farrier::cli
