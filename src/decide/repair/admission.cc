// From a fault's detection to its turn for repair.

#include "base/text.h"
#include "decide/repair/limits.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

Decision joinQueue(Progress& repair, std::string_view why) {
  return repair.enter(Step::Queue, fmt::format("Queued for repair: {}.", why));
}

Decision askForApproval(Progress& repair) {
  return repair.enter(Step::Approval,
                      fmt::format("A repair for {} needs approval: run `farrier approve {}`.",
                                  summarise(repair.status.causes), repair.at.name));
}

Decision waitForSlot(Progress& repair, std::string_view limit) {
  return repair.wait(fmt::format("for its turn: {}", limit),
                     "Look at the pool's other repairs with `farrier status`.");
}

// The node is neither drained nor rebooted. But a detector that restarts also clears its
// condition, so the GPUs are still tested, once the jobs on them have ended by themselves.
Decision returnWithoutRemedy(Progress& repair) {
  const Situation& at = repair.at;
  if (repair.testProfile().skip) {
    if (!hasSettled(repair)) return waitToSettle(repair);
    return onceConfirmed(repair.enter(
        Step::Release, "The fault cleared by itself, and the policy asks for no test."));
  }
  const auto busy = std::ranges::find_if(at.pods, [&](const Pod* pod) {
    return pod->usesGpu && !pod->isFinished() && !at.isOwn(*pod);
  });
  if (busy != at.pods.end()) {
    return repair.wait(
        fmt::format("for pod {} to end, to test the GPUs now that the fault has cleared",
                    (*busy)->meta.key()),
        "The GPUs have not been tested since the fault.");
  }
  if (const auto limit = limitOnSlot(at); !limit.empty()) return waitForSlot(repair, limit);
  return repair.enter(Step::Ready,
                      "The fault cleared by itself, so there is no drain and no reboot.");
}

}  // namespace

Decision detect(Progress& repair) {
  const Situation& at = repair.at;
  const bool tainted =
      at.node->isTainted() && (at.restraint.empty() || !at.node->taintedFor.empty());
  if (tainted) {
    repair.note(Step::Taint, fmt::format("Tainted the node with {}:NoSchedule.", kTaintKey));
    return repair.lacksApproval() ? askForApproval(repair)
                                  : joinQueue(repair, "its policy needs no approval");
  }
  if (at.causes.empty()) {
    return repair.end(RepairPhase::Aborted, "The fault went before anything was done about it.");
  }
  const auto why = at.restraint.empty() ? limitOnTaint(at) : at.restraint;
  const bool needsPerson =
      std::ranges::max(at.causes, {}, &Cause::action).action == Action::Inspect;
  return repair.watch(fmt::format("Would taint, drain{} the node for {}, but {}.",
                                  needsPerson ? " and quarantine" : ", reboot and test",
                                  summarise(at.causes), why));
}

Decision approval(Progress& repair) {
  if (repair.remediation.spec.approved) return joinQueue(repair, "a person approved it");
  if (!repair.lacksApproval()) return joinQueue(repair, "its policy no longer needs approval");
  if (repair.at.causes.empty() && repair.at.doubt.empty()) {
    return joinQueue(repair, "the fault has cleared, so there is nothing to approve");
  }
  return repair.wait(fmt::format("for approval: run `farrier approve {}`", repair.at.name),
                     "The node was neither drained nor rebooted.");
}

Decision queue(Progress& repair) {
  const Situation& at = repair.at;
  if (at.causes.empty() && at.doubt.empty()) return returnWithoutRemedy(repair);
  repair.status.quietSince.reset();
  if (at.causes.empty()) {
    return repair.wait(fmt::format("to learn whether the fault is still there: {}", at.doubt),
                       "Check the node's agent and the tool that sets the condition.");
  }
  if (repair.lacksApproval()) return askForApproval(repair);
  if (const auto limit = limitOnSlot(at); !limit.empty()) return waitForSlot(repair, limit);
  return onceConfirmed(repair.enter(
      Step::Drain, fmt::format("Draining {} for {}.", counted(std::ssize(podsToDrain(at)), "pod"),
                               summarise(at.causes))));
}

}  // namespace farrier::decide::steps
