#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace farrier::cli {

struct ScanOptions {
  /// "-" is standard input.
  std::string file;
  std::vector<std::string> ruleFiles;
  bool json = false;
};

/// Returns 0 if no fault needs action, and 1 if one does. An error is "could not tell".
Result<int> scan(const ScanOptions& options);

}  // namespace farrier::cli
