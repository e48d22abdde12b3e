#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/fleet_policy.h"
#include "model/gpu_node.h"
#include "model/gpu_test.h"
#include "model/node.h"
#include "model/node_report.h"
#include "model/pod.h"
#include "model/remediation.h"

namespace farrier::decide {

/// The nodes that one policy governs, as one of them sees the rest.
struct PoolLoad {
  std::int64_t size = 0;
  std::int64_t othersTainted = 0;
  std::int64_t othersInRepair = 0;
  bool breakerTripped = false;
};

/// The last try at evicting a pod, or at creating one for a test.
struct Attempt {
  Time time;
  /// Empty if it was accepted.
  std::string refusal;
};

/// All that a decision about one node may rest on. A pointer is null where there is no such object.
struct Snapshot {
  std::string name;
  const Node* node = nullptr;
  const NodeReport* report = nullptr;
  const GpuNode* record = nullptr;
  const FleetPolicy* policy = nullptr;
  /// Oldest first.
  std::vector<const Remediation*> remediations;
  std::vector<const GpuTest*> tests;
  std::vector<const Pod*> pods;
  /// By the uid of the pod or the test.
  std::map<std::string, Attempt> attempts;
  PoolLoad pool;
  std::string ownNamespace;

  [[nodiscard]] const Remediation* latestRemediation() const {
    return remediations.empty() ? nullptr : remediations.back();
  }
  [[nodiscard]] const Remediation* openRemediation() const {
    const Remediation* latest = latestRemediation();
    return latest != nullptr && latest->status.isOpen() ? latest : nullptr;
  }
  [[nodiscard]] bool isQuarantined() const {
    return record != nullptr && record->status.phase == NodePhase::Quarantined;
  }
  [[nodiscard]] bool isGpuNode() const {
    return node != nullptr &&
           (node->advertisesGpus() || (report != nullptr && !report->status.gpus.empty()));
  }
  [[nodiscard]] bool isOwn(const Pod& pod) const {
    return pod.labelledFarrier && pod.meta.ns == ownNamespace;
  }
  /// How many GPUs the node has had at most.
  [[nodiscard]] std::int64_t expectedGpus() const {
    return std::max(record == nullptr ? 0 : record->status.gpus,
                    report == nullptr ? 0 : report->status.testableGpus());
  }
};

}  // namespace farrier::decide
