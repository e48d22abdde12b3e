#pragma once

#include "sim/replay/replay.h"

namespace farrier::sim {

struct ReplayOptions {
  std::string traceFile;
  /// With no files, the replay uses a policy in mode Auto with default settings.
  std::vector<std::string> policyFiles;
  Site site;
  bool json = false;
  /// The output of sacct; empty if there is none.
  std::string sacctFile;
};

/// Also raises `site.nodes` from 0 to the number of nodes in the trace.
Result<Trace> loadTrace(const std::string& file, Site& site);

/// `farrier-sim replay`.
Result<int> runReplay(ReplayOptions options);

}  // namespace farrier::sim
