#pragma once

#include "kube/connection.h"

namespace farrier::cli {

struct RmaOptions {
  /// Empty for a name made from the node's and the time.
  std::string file;
  bool noMark = false;
  bool clear = false;
};

/// Writes the archive for the vendor, and only then marks the node.
Result<std::string> rma(kube::Connection& cluster, const std::string& node,
                        const RmaOptions& options);

}  // namespace farrier::cli
