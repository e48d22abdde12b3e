#pragma once

#include "cli/import/amd_settings.h"

/// The config of AMD's test runner, in a FleetPolicy's terms.
namespace farrier::cli {

struct RunnerConfig {
  /// By node name, and by "global" for the rest.
  std::map<std::string, TestProfile> profiles;
  std::vector<std::string> notes;
};

bool isRunnerConfig(JsonView document);
Result<RunnerConfig> readRunnerConfig(JsonView document);

/// Gives `policies` the global test, and adds one of higher priority for each node that has its
/// own.
void applyRunnerConfig(const RunnerConfig& config, std::vector<Imported>& policies);

}  // namespace farrier::cli
