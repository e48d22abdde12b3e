#pragma once

#include <vector>

#include "io/file.h"
#include "model/node_report.h"

namespace farrier::host {

/// The discrete NVIDIA, AMD and Intel GPUs under `root`, by address. It wakes none of them.
Result<std::vector<Gpu>> findGpus(const io::Path& root);

/// Empty when it cannot be read.
std::string readBootId(const io::Path& root);

}  // namespace farrier::host
