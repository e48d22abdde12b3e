#pragma once

#include "cli/input.h"

namespace farrier::cli {

/// Other tools' settings as FleetPolicy YAML, headed by comments on what could not be carried over.
/// The files hold AMD's DeviceConfigs, mappings or test runner's config, or Joulie's Helm values.
Result<std::string> importSettings(const std::vector<InputFile>& files);

}  // namespace farrier::cli
