#pragma once

#include "model/gpu_node.h"
#include "model/gpu_test.h"
#include "model/node_report.h"
#include "model/remediation.h"

namespace farrier::cli {

/// All that is stored about one node.
struct Story {
  GpuNode record;
  std::optional<NodeReport> report;
  /// Newest first.
  std::vector<Remediation> incidents;
  /// Of the newest incident.
  std::optional<GpuTest> test;
};

std::string tell(const Story& story, Time now);

}  // namespace farrier::cli
