#pragma once

#include <string>
#include <vector>

#include "cli/output.h"

namespace farrier::cli {

struct ScanOptions {
  /// "-" is standard input.
  std::string file;
  std::vector<std::string> ruleFiles;
};

/// Returns 0 if no fault needs action, and 1 if one does. An error is "could not tell".
Result<Shown> scan(const ScanOptions& options, const Output& output);

}  // namespace farrier::cli
