#pragma once

#include "agent/agent.h"
#include "host/options.h"
#include "kube/preflight.h"

namespace farrier::agent {

struct DaemonOptions {
  Options agent;
  host::Options host;
  kube::ConnectionFlags connection;
  Duration interval = kDefaultInterval;
  std::string listen;
  std::string textfile;
  bool standalone = false;
  bool once = false;
};

/// All that the agent does through the API. The chart's role grants exactly this.
std::vector<kube::Need> needs();

/// Runs an agent in this process until it is told to stop. Returns the exit status.
Result<int> runDaemon(const DaemonOptions& options);

}  // namespace farrier::agent
