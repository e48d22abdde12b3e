#pragma once

#include "sim/replay/replay.h"

namespace farrier::sim {

struct ReplayOptions {
  std::string traceFile;
  /// With none, a policy in mode Auto with every default is tried.
  std::vector<std::string> policyFiles;
  Site site;
  bool json = false;
};

/// `farrier-sim replay`.
Result<int> runReplay(ReplayOptions options);

}  // namespace farrier::sim
