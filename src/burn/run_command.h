#pragma once

#include "burn/opencl.h"
#include "burn/suite.h"

namespace farrier::burn {

struct RunOptions {
  std::string recipe;
  DeviceType deviceType = DeviceType::Gpu;
  bool json = false;
  std::string terminationLog;
  /// Empty for every device.
  std::vector<std::string> gpus;
  Repeats repeats;
};

/// `farrier-burn run`. Returns 0 for Passed, 1 for Failed and 2 for Inconclusive.
Result<int> runCommand(const RunOptions& options);

/// The report in the 4 KiB that a kubelet keeps: detail goes before any verdict does.
std::string terminationMessage(BurnReport report);

}  // namespace farrier::burn
