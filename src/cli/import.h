#pragma once

#include <vector>

#include "base/result.h"

namespace farrier::cli {

struct InputFile {
  std::string name;
  std::string text;
};

/// The settings of AMD's GPU Operator as FleetPolicy YAML, headed by comments on what could not be
/// carried over. The files hold DeviceConfigs, mappings or a test runner's config.
Result<std::string> importSettings(const std::vector<InputFile>& files);

/// `farrier import`. A file named - is standard input.
Result<int> importFiles(const std::vector<std::string>& names);

}  // namespace farrier::cli
