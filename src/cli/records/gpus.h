#pragma once

#include "cli/cluster.h"

namespace farrier::cli {

/// The fleet's outliers and slowing GPUs, or with `all` every GPU.
Result<Shown> rankGpus(const Context& context, bool all);
Result<Shown> showGpu(const Context& context, const std::string& serial);

}  // namespace farrier::cli
