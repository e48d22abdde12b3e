#pragma once

#include <vector>

#include "base/result.h"

namespace farrier::cli {

struct InputFile {
  std::string name;
  std::string text;
};

/// Other tools' settings as FleetPolicy YAML, headed by comments on what could not be carried over.
/// The files hold AMD's DeviceConfigs, mappings or test runner's config, or Joulie's Helm values.
Result<std::string> importSettings(const std::vector<InputFile>& files);

/// `farrier import`. A file named - is standard input.
Result<int> importFiles(const std::vector<std::string>& names);

}  // namespace farrier::cli
