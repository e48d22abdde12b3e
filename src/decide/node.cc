#include "decide/node.h"

#include <array>

#include "decide/checks/idle.h"
#include "decide/checks/idle_fabric.h"
#include "decide/checks/tests.h"
#include "decide/gpu_records.h"
#include "decide/intake/intake.h"
#include "decide/lifecycle/archive.h"
#include "decide/lifecycle/condition.h"
#include "decide/lifecycle/dead_node.h"
#include "decide/lifecycle/expiry.h"
#include "decide/lifecycle/gpu_node.h"
#include "decide/lifecycle/marks.h"
#include "decide/lifecycle/stand_in.h"
#include "decide/lifecycle/unknown.h"
#include "decide/power/power_node.h"
#include "decide/power/stages.h"
#include "decide/repair/gpu_clients.h"
#include "decide/repair/remedies/platform.h"
#include "decide/repair/repair.h"

namespace farrier::decide {

namespace {

using Stage = Decision (*)(const Situation&);

// The first stage that has something to write ends the turn, and the next turn starts from the top.
// So a stage runs only when every stage above it has nothing left to do, and it may rely on that.
// This order is a safety property.
constexpr auto kStages = std::to_array<Stage>({
    // 1. Keep work off a node that is new or faulty, and free its GPUs for a job that waits. These
    // are urgent, so they rely on nothing. The GpuNode may not exist yet, or may be out of date.
    taintNewNode,
    taintFaultyNode,
    yieldToJobs,

    // 2. Take back what no open repair still needs: an order, a fence, paused DaemonSets, a cordon.
    // Only then may a person's release lift the taint. So no taint comes off while an order stands.
    reconcileOrdersAndFence,
    withdrawPlatformRequest,
    resumeGpuClients,
    reconcileStandIn,
    releaseOnRequest,

    // 3. Bring the GpuNode and the Node's marks up to date. Every stage below may rely on this: the
    // GpuNode exists, and it shows the last step of the repair and how the last incident ended.
    reconcileGpuNode,
    reconcileMarks,
    reconcileOutOfService,

    // 4. Order the power caps that the plan has for the node, so that a test below finds the order
    // that it must wait for. Then clear a person's labels that no repair is waiting for, so that a
    // later repair does not take them as meant for it.
    orderPower,
    markPower,
    clearCommandLabels,

    // 5. Move the node's own work on by one step. Intake decides whether a new node gets a repair,
    // and a repair comes before an idle check.
    advanceIntake,
    repair,
    checkWhenIdle,
    checkFabricWhenIdle,

    // 6. Run the tests that group 5 or a person has asked for. A test that nothing waits for any
    // longer is deleted first, so that it gets no pod.
    dropAbandonedTests,
    runTests,

    // 7. Publish conditions, stop the Workflow of a repair that has paused or ended, keep history
    // and delete what has expired. No stage above relies on these.
    publishFaultCondition,
    publishCheckConditions,
    publishWorkConditions,
    stopWorkflows,
    reconcileGpuRecords,
    reconcilePowerTwin,
    archiveOldOutages,
    deleteExpired,
});

}  // namespace

Decision decideNode(Snapshot snapshot, Time now) {
  const bool involved = snapshot.isGpuNode() || snapshot.gpuNode != nullptr ||
                        (snapshot.node != nullptr && !snapshot.node->taintedFor.empty());
  const Situation situation(std::move(snapshot), now);
  if (const auto unknown = unknownValueIn(situation); !unknown.empty()) {
    if (situation.gpuNode != nullptr) return flagUnknownValue(*situation.gpuNode, unknown);
    return involved ? reconcileGpuNode(situation) : Decision();
  }
  const bool hasTwin = situation.gpuNode != nullptr && situation.gpuNode->status.power;
  if (isCpuNode(situation) && (situation.power != nullptr || hasTwin))
    return reconcileCpuNode(situation);
  if (!involved) return runTests(situation);

  Decision idle{.wakeAt = nextStepOfNotice(situation, now)};
  for (const auto stage : kStages) {
    Decision decision = stage(situation);
    if (auto* marks = decision.effect ? std::get_if<MarkNode>(&*decision.effect) : nullptr)
      *marks = withStandIn(situation, std::move(*marks));
    if (decision.effect) return decision;
    idle.wakeBy(decision.wakeAt);
  }
  return idle;
}

}  // namespace farrier::decide
