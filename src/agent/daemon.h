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
  bool slurm = false;
  std::string policyFile;
  std::string burnProgram = "farrier-burn";
};

/// The API permissions that the agent needs. The chart's role grants exactly these. An agent with
/// no reboot or reset command needs fewer, because it has no orders to check.
std::vector<kube::Need> needs(bool takesOrders);

/// Runs an agent in this process until it is told to stop. Returns the exit status.
Result<int> runDaemon(const DaemonOptions& options);

}  // namespace farrier::agent
