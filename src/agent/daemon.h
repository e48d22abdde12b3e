#pragma once

#include "agent/agent.h"
#include "kube/preflight.h"

namespace farrier::agent {

struct DaemonOptions {
  Options agent;
  kube::ConnectionFlags connection;
  std::vector<std::string> ruleFiles;
  std::string listen;
};

/// All that the agent does through the API. The chart's role grants exactly this.
std::vector<kube::Need> needs();

/// Runs an agent in this process until it is told to stop. Returns the exit status.
Result<int> runDaemon(const DaemonOptions& options);

}  // namespace farrier::agent
