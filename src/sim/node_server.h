#pragma once

#include "io/site.h"
#include "sim/options.h"

namespace farrier::sim {

/// Serves the logs of the simulated nodes' pods on a free port of loopback, as their kubelets would
/// to the API server.
Result<io::Serving> servePodLogs(const LiveOptions& options);

/// The metrics that the agent of one of the nodes under `dir` has last written.
io::HttpReply metricsOfAgent(const io::Path& dir, std::string_view node);

}  // namespace farrier::sim
