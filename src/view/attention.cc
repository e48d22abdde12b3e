#include "view/attention.h"

#include "base/text.h"
#include "decide/reasons/reasons.h"
#include "view/node_state.h"

namespace farrier::view {

std::string attentionOf(const GpuNode& gpuNode) {
  const GpuNodeStatus& status = gpuNode.status;
  if (decide::hasCode<"QuarantineNotEnforced">(status.reason))
    return std::string(kQuarantineNotEnforced);
  if (!status.attention.empty() || status.phase != NodePhase::InService) return status.attention;
  if (status.incidents > status.settledIncidents &&
      decide::hasCode<"RepairProposed">(status.reason))
    return std::string(kFaultObserved);
  if (decide::hasCode<"ManualTestFailed">(status.reason)) return std::string(kTestFailed);
  // A node is expected to be down or silent while someone works on it.
  if (gpuNode.spec.hold || status.cordoned || status.driverUpgrade || status.nodeDeletedAt)
    return {};
  if (status.notReadySince) return std::string(kNotReady);
  return isHealthUnknown(gpuNode) ? std::string(kHealthUnknown) : "";
}

bool takesJobs(const GpuNode& gpuNode) {
  if (gpuNode.spec.hold && gpuNode.isUnderSlurm) return false;
  return gpuNode.status.phase == NodePhase::InService ||
         decide::hasCode<"QuarantineNotEnforced">(gpuNode.status.reason);
}

bool isCritical(const GpuNode& gpuNode) {
  constexpr auto kCanWait = std::to_array<std::string_view>(
      {kTestFailed, kNotReady, kHealthUnknown, "JobBlamed", "TestBlocked", "RmaNeeded"});
  const GpuNodeStatus& status = gpuNode.status;
  const std::string attention = attentionOf(gpuNode);
  if (attention.empty() || contains(kCanWait, attention) || status.nodeDeletedAt) return false;
  // Planned work that waits puts no job at risk.
  if (status.inMaintenance) return false;
  // A tripped breaker pages once, for all the faulty nodes of its pool.
  if (obstacleToRepair(gpuNode) == "BreakerTripped") return false;
  if (takesJobs(gpuNode)) return !status.cordoned;
  // A new node has no jobs to lose. A hold or an RMA shows that a person already knows.
  return status.openIntake() == nullptr && !gpuNode.spec.hold && !status.rmaSince;
}

}  // namespace farrier::view
