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

/// All that the agent does through the API. The chart's role grants exactly this. One with no
/// command to reboot or reset has no orders to check.
std::vector<kube::Need> needs(bool takesOrders);

/// Runs an agent in this process until it is told to stop. Returns the exit status.
Result<int> runDaemon(const DaemonOptions& options);

}  // namespace farrier::agent
