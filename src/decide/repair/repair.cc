#include "decide/repair/repair.h"

#include "base/result.h"
#include "decide/repair/steps.h"

namespace farrier::decide {
namespace {

Decision takeStep(Progress& repair) {
  switch (repair.status.step) {
    case Step::Approval: return steps::approval(repair);
    case Step::Queue: return steps::queue(repair);
    case Step::Drain: return steps::drain(repair);
    case Step::Reboot: return steps::reboot(repair);
    case Step::Ready: return steps::ready(repair);
    case Step::Test: return steps::test(repair);
    case Step::Settle: return steps::settle(repair);
    case Step::Release: return steps::release(repair);
    default: return steps::detect(repair);
  }
}

Decision loseNode(Progress& repair) {
  if (!repair.status.isPastTaint())
    return repair.end(RepairPhase::Aborted, "The Node was deleted.");
  return repair.fail("The Node was deleted in the middle of its repair.",
                     "If it registers again, it has not been tested.");
}

Decision yieldToPerson(Progress& repair) {
  repair.status.overridden = true;
  std::string reason = "Someone removed the taint, so the repair has stopped.";
  if (repair.status.step == Step::Reboot && repair.rebootStarted()) {
    reason += " The reboot had begun, so the node may yet go down.";
  }
  return onceConfirmed(repair.end(RepairPhase::Aborted, reason));
}

/// Why the repair may not go on for now; empty if it may.
std::string reasonToPause(const Progress& repair) {
  if (!repair.at.restraint.empty()) return repair.at.restraint;
  const Step step = repair.status.step;
  const bool disrupting = step == Step::Drain || (step == Step::Reboot && !repair.rebootStarted());
  if (!disrupting || !repair.lacksApproval()) return {};
  return fmt::format("its policy now needs `farrier approve {}`", repair.at.name);
}

// An order may be obeyed in the instant before it is withdrawn, so this is looked for in any step.
std::optional<Decision> followReboot(Progress& repair) {
  RemediationStatus& status = repair.status;
  const std::string& bootId = repair.at.node->bootId;
  if (status.treated || status.rebootFrom.empty()) return std::nullopt;
  if (!bootId.empty() && bootId != status.rebootFrom) {
    status.treated = true;
    return repair.enter(Step::Ready,
                        fmt::format("The node has rebooted: its boot id is now {}.", bootId));
  }
  if (status.step == Step::Reboot || !repair.rebootStarted()) return std::nullopt;
  return repair.enter(Step::Reboot, "The agent had already begun the reboot.");
}

Decision advance(Progress repair) {
  const Situation& at = repair.at;
  const RemediationStatus& status = repair.status;
  if (at.node == nullptr || at.node->meta.uid != status.nodeUid) return loseNode(repair);
  const bool released = status.step == Step::Release && at.node->taintedFor.empty();
  if (released) return steps::release(repair);
  if (at.taintWasLifted(status.isPastTaint() ? status.nodeUid : "")) return yieldToPerson(repair);
  if (!status.isPastTaint()) return steps::detect(repair);

  if (const auto why = reasonToPause(repair); !why.empty()) return repair.pause(why);
  if (status.phase == RepairPhase::Paused)
    return repair.enter(status.step, "The policy allows the repair again.");
  if (auto move = followReboot(repair)) return *move;
  return takeStep(repair);
}

}  // namespace

Remediation currentRemediation(const Snapshot& snapshot) {
  if (const Remediation* open = snapshot.openRemediation()) return *open;
  const Remediation* latest = snapshot.latestRemediation();
  const std::int64_t incident =
      1 + std::max(latest == nullptr ? 0 : latest->spec.incident,
                   snapshot.record == nullptr ? 0 : snapshot.record->status.incidents);
  return {.meta = {.name = derivedName(snapshot.name, std::to_string(incident))},
          .spec = {.nodeName = snapshot.name, .incident = incident}};
}

Decision withdrawOrders(const Situation& situation) {
  if (situation.record == nullptr || situation.record->spec.orders.empty()) return {};
  const Remediation* open = situation.openRemediation();
  const bool stands = open != nullptr && open->status.phase == RepairPhase::Repairing &&
                      situation.record->spec.orders.front().id == open->rebootOrderId();
  if (stands) return {};
  return {.effect = WriteOrders{situation.record->meta, {}}};
}

Decision repair(const Situation& situation) {
  if (const Remediation* open = situation.openRemediation()) return advance({situation, *open});
  if (situation.node == nullptr || situation.isQuarantined()) return {};
  // A taint with no cause is one whose fault cleared before its Remediation was stored.
  if (situation.causes.empty() && situation.node->taintedFor.empty()) return {};
  return {.effect = Create<Remediation>{currentRemediation(situation)}};
}

}  // namespace farrier::decide
