#pragma once

#include "model/gpu_test.h"
#include "model/node_report.h"
#include "model/pod.h"
#include "model/remediation.h"
#include "model/usage.h"
#include "view/document.h"
#include "view/next_steps.h"

namespace farrier::view {

/// All that is stored about one node.
struct NodeDetail {
  GpuNode gpuNode;
  std::optional<NodeReport> report;
  /// Newest first.
  std::vector<Remediation> incidents;
  std::vector<GpuTest> tests;
  std::optional<FleetPolicy> policy;
  FleetState fleet;
  /// The pods that hold its GPUs. Unset for a reader who may not list pods.
  std::optional<std::vector<Pod>> jobs;
  Usage usage;

  /// The test of the newest Remediation, or null if it has none.
  [[nodiscard]] const GpuTest* repairTest() const;
  /// Sorts the lists, applies the policy's overrides to the faults, and removes the pods that are
  /// not GPU jobs. A pod counts as Farrier's test only if it is in Farrier's own namespace.
  void normalize(std::string_view ownNamespace);
};

/// What `explain`, `top` and the dashboard say about the node.
Document documentOf(const NodeDetail& detail, Time now);
/// For scripts.
Json asJson(const NodeDetail& detail);

}  // namespace farrier::view
