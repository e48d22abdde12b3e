#include "decide/intake/intake.h"

#include "base/text.h"
#include "decide/checks/tests.h"
#include "decide/commands.h"
#include "decide/fabric/membership.h"
#include "decide/intake/arrival.h"
#include "decide/intake/machine.h"
#include "decide/lifecycle/marks.h"
#include "decide/reasons/reasons.h"

namespace farrier::decide {
namespace {

/// Returns a decision if the node does not pass the gate's checks, and nothing if it does.
std::optional<Decision> stopAtGate(IntakeMachine& machine) {
  if (const auto fault = faultNeedingRepair(machine.at)) return machine.fail(*fault);
  const auto problem = problemAtGate(machine.at, machine.rules.expect);
  if (!problem) return std::nullopt;
  const auto reason =
      because<"WaitingAtGate">(Reason{.code = problem->cause, .text = printable(problem->message)});
  if (machine.intake.step != IntakeStep::Gate) return machine.enter(IntakeStep::Gate, reason);
  return machine.isOverdue() ? machine.fail(*problem) : machine.stay(reason);
}

// However the repair ended, the gate and the burn-in will show what is left.
Decision awaitRepair(IntakeMachine& machine) {
  const Situation& at = machine.at;
  const bool over = intakeKeepsRepairOff(at);
  const bool needless = at.causes.empty() && at.node->taintedFor.empty();
  if (at.openRemediation() != nullptr || (!over && !needless))
    return machine.stay(machine.intake.reason);
  const Remediation* latest = at.latestRemediation();
  const bool aborted = over && latest != nullptr && latest->status.phase == RepairPhase::Aborted &&
                       latest->status.endedInQuarantine();
  if (aborted)
    return machine.applyFailureAction(IntakeAction::Quarantine, because<"IntakeRepairAborted">());
  restartIntake(machine.intake, at.now);
  return machine.enter(IntakeStep::Gate, because<"IntakeRepairEnded">());
}

Decision finish(IntakeMachine& machine) {
  const bool waived = machine.intake.waived;
  Reason reason = waived ? because<"LeftIntakeUntested">() : because<"InProduction">();
  if (!waived && !machine.intake.fabricNote.empty())
    appendNote(reason, because<"FabricNotTested">(machine.intake.fabricNote));
  if (machine.status.phase != NodePhase::Repairing) machine.status.phase = NodePhase::InService;
  machine.status.reason = reason;
  machine.status.attention.clear();
  return machine.enter(IntakeStep::Done, reason,
                       Notice{waived, waived ? "IntakeWaived" : "IntakePassed", reason.text});
}

Decision takeStep(IntakeMachine& machine) {
  const IntakeStep step = machine.intake.step;
  if (step == IntakeStep::Repair) return awaitRepair(machine);
  if (step == IntakeStep::BurnIn) return burnIn(machine);
  if (auto move = stopAtGate(machine)) return *move;
  switch (step) {
    case IntakeStep::Queue: return awaitBurnIn(machine);
    case IntakeStep::Fabric: return testFabric(machine);
    case IntakeStep::Approval:
      if (!machine.needsApproval()) return machine.goOn();
      return machine.isOverdue()
                 ? machine.applyFailureAction(IntakeAction::Quarantine, because<"NobodyApproved">())
                 : machine.stay(machine.intake.reason);
    // Release is a step of its own, and is stored before the taint is removed. So Farrier never
    // mistakes its own removal of the taint for a person's.
    case IntakeStep::Release:
      if (isInFabricTest(machine.at, FabricPurpose::Intake))
        return machine.stay(because<"ReleasePostponedForPartner">());
      return onceConfirmed({.effect = outOfStaging(machine.at, machine.rules.stagingLabels,
                                                   machine.rules.productionLabels)});
    case IntakeStep::Gate:
    case IntakeStep::BurnIn:
    case IntakeStep::Repair:
    case IntakeStep::Quarantined:
    case IntakeStep::Done: break;
  }
  return machine.goOn();
}

// A running test finishes, and its result counts when intake resumes. A test that has not begun
// gives up its slot.
Decision halt(IntakeMachine& machine, const std::string& why, bool needsPerson) {
  Intake& intake = machine.intake;
  intake.fabricTest.clear();
  if (intake.step == IntakeStep::BurnIn &&
      machine.at.test(intake.burnIn.value_or(BurnIn()).test) == nullptr)
    intake.step = IntakeStep::Queue;
  const auto reason = because<"IntakePaused">(why);
  const bool isNews = !std::exchange(intake.halted, true) && needsPerson;
  intake.deadline.reset();
  return machine.stay(
      reason, isNews ? std::optional(callPerson("IntakePaused", reason.text)) : std::nullopt);
}

std::int64_t requestNumber(const Situation& at) {
  return at.gpuNode->spec.request.value_or(NodeRequest()).number;
}

Decision ignore(const Situation& at, GpuNodeStatus status, IntakeAction asked,
                std::string_view why) {
  return storeStatus(at, std::move(status),
                     Notice{true, "RequestIgnored",
                            fmt::format("A person asked for {}, but {}.", nameOf(asked), why)});
}

Decision obey(IntakeMachine& machine, IntakeAction asked) {
  const Situation& at = machine.at;
  Intake& intake = machine.intake;
  machine.status.answered = requestNumber(at);
  switch (asked) {
    case IntakeAction::Approve:
      if (intake.step != IntakeStep::Approval)
        return ignore(at, machine.status, asked, "the node has not passed intake");
      return machine.enter(IntakeStep::Release, because<"IntakeApproved">());
    case IntakeAction::ClearRma:
      machine.status.rmaSince.reset();
      return machine.stay(intake.reason);
    case IntakeAction::Waive:
      machine.status.rmaSince.reset();
      intake.waived = true;
      return machine.enter(IntakeStep::Release, because<"IntakeWaived">());
    case IntakeAction::Repair:
      if (!at.whyForbidden.empty()) return ignore(at, machine.status, asked, at.whyForbidden);
      [[fallthrough]];
    case IntakeAction::Retry:
      intake.answersUsed = 0;
      return machine.applyFailureAction(asked, because<"IntakeRetryAsked">());
    case IntakeAction::Rma:
    case IntakeAction::Quarantine: {
      Decision quarantined = machine.applyFailureAction(
          asked,
          intake.step == IntakeStep::Quarantined ? intake.reason : because<"IntakeStopped">());
      quarantined.notice =
          Notice{false, asked == IntakeAction::Rma ? "MarkedForRma" : "Quarantined",
                 "A person requested this change."};
      return quarantined;
    }
    case IntakeAction::Start:
    case IntakeAction::Unknown: break;
  }
  return ignore(at, machine.status, asked, "the node is in intake");
}

/// Returns a decision if the Node has been deleted, has registered again or has lost its intake
/// taint.
std::optional<Decision> followNode(IntakeMachine& machine) {
  const Situation& at = machine.at;
  Intake& intake = machine.intake;
  if (at.node == nullptr) {
    return intake.step == IntakeStep::Quarantined
               ? Decision()
               : halt(machine, "the Node has been deleted", false);
  }
  const bool tainted = at.node->hasTaint(kIntakeTaintKey);
  if (at.node->meta.uid != intake.nodeUid) {
    if (!tainted)
      return halt(machine, "the Node registered again, and Farrier is NOT allowed to taint it now",
                  true);
    intake.nodeUid = at.node->meta.uid;
    intake.halted = false;
    if (intake.step == IntakeStep::Quarantined) return machine.stay(intake.reason);
    intake.waived = false;
    return machine.applyFailureAction(IntakeAction::Retry, because<"NodeRegisteredAgain">());
  }
  if (tainted) return std::nullopt;
  intake.waived = intake.waived || intake.step != IntakeStep::Release;
  return onceConfirmed(finish(machine));
}

Decision advance(IntakeMachine machine) {
  const Situation& at = machine.at;
  Intake& intake = machine.intake;
  if (auto move = followNode(machine)) return *move;
  if (const auto asked = at.request(); asked && at.openRemediation() == nullptr)
    return obey(machine, *asked);
  // All that is left is to undo the taint, which is always allowed.
  if (intake.waived && intake.step == IntakeStep::Release)
    return {.effect = outOfStaging(at, {}, {})};
  if (intake.step == IntakeStep::Quarantined) return {};

  if (const auto whyForbidden = whyIntakeIsForbidden(at); !whyForbidden.empty())
    return halt(machine, whyForbidden, true);
  if (!at.whySuspended.empty()) return halt(machine, at.whySuspended, false);
  if (std::exchange(intake.halted, false)) {
    machine.renewDeadline();
    if (intake.step == IntakeStep::Approval)
      return machine.enter(IntakeStep::Gate, because<"IntakeResumed">());
    return machine.stay(because<"IntakeResumed">());
  }
  intake.policy = at.policy->meta.name;
  return takeStep(machine);
}

// A Node that only registered again keeps its burn-in. A node that a person sent back to intake
// needs a new one.
Decision begin(const Situation& at) {
  const auto& earlier = at.gpuNode->status.intake;
  const bool sentBack =
      at.request() == IntakeAction::Start || (earlier && earlier->nodeUid == at.node->meta.uid);
  IntakeMachine machine(at, {.policy = at.policy->meta.name,
                             .nodeUid = at.node->meta.uid,
                             .startedAt = at.now,
                             .needsOwnBurnIn = sentBack});
  if (!sentBack && earlier && earlier->hasPassed()) machine.intake.burnIn = earlier->burnIn;
  if (at.request() == IntakeAction::Start) machine.status.answered = requestNumber(at);
  const Reason reason = because<"IntakeBegun">();
  return onceConfirmed(
      machine.enter(IntakeStep::Gate, reason, Notice{false, "IntakeBegun", reason.text}));
}

Decision answerOutsideIntake(const Situation& at, IntakeAction asked) {
  GpuNodeStatus status = at.gpuNode->status;
  status.answered = requestNumber(at);
  if (asked == IntakeAction::Start) return ignore(at, status, asked, whyIntakeIsForbidden(at));
  if (asked != IntakeAction::Rma && asked != IntakeAction::ClearRma)
    return ignore(at, status, asked, "the node is not in intake");
  status.rmaSince = asked == IntakeAction::Rma ? std::optional(at.now) : std::nullopt;
  return storeStatus(at, std::move(status),
                     Notice{false, asked == IntakeAction::Rma ? "MarkedForRma" : "RmaCleared",
                            "A person requested this change."});
}

NodePhase phaseAt(IntakeStep step) {
  if (step == IntakeStep::Quarantined) return NodePhase::Quarantined;
  return step == IntakeStep::BurnIn || step == IntakeStep::Fabric ? NodePhase::BurnIn
                                                                  : NodePhase::Staging;
}

}  // namespace

Decision taintNewNode(const Situation& situation) {
  const Node* node = situation.node;
  if (node == nullptr || node->hasTaint(kIntakeTaintKey)) return {};
  const Intake* intake = situation.openIntake();
  const bool isNew = intake == nullptr ? isArriving(situation) : intake->nodeUid != node->meta.uid;
  if (!isNew || !whyIntakeIsForbidden(situation).empty()) return {};
  if (intake == nullptr && !whyPausedByPerson(situation.gpuNode, situation.fleet).empty())
    return {};
  return {.effect = intoStaging(situation)};
}

Decision advanceIntake(const Situation& situation) {
  if (const Intake* intake = situation.openIntake()) return advance({situation, *intake});
  const bool permitted = whyIntakeIsForbidden(situation).empty();
  const auto asked = situation.request();
  if (asked && (asked != IntakeAction::Start || !permitted))
    return answerOutsideIntake(situation, *asked);

  // A repair that has begun comes first. The taint keeps the node from work when that ends.
  const Node* node = situation.node;
  const Remediation* open = situation.openRemediation();
  if (!permitted || node == nullptr || !node->hasTaint(kIntakeTaintKey) ||
      !node->taintedFor.empty() || situation.isQuarantined() ||
      (open != nullptr && open->status.isPastTaint()))
    return {};
  return begin(situation);
}

void showIntake(const Situation& at, GpuNodeStatus& status) {
  const Intake* intake = status.openIntake();
  if (intake == nullptr || status.phase == NodePhase::Repairing || at.openRemediation() != nullptr)
    return;
  status.phase = phaseAt(intake->step);
  status.reason = intake->reason;
  status.attention.clear();
  if (awaitsRetry(*intake) && intake->step != IntakeStep::BurnIn)
    status.attention = kTestCouldNotRun;
  if (intake->step == IntakeStep::Approval) status.attention = "ApprovalNeeded";
  if (intake->halted && at.node != nullptr && !whyIntakeIsForbidden(at).empty())
    status.attention = "IntakePaused";
  if (intake->step != IntakeStep::Quarantined) return;
  status.attention = status.rmaSince ? "RmaNeeded" : "Quarantined";
  if (status.rmaSince) status.phase = NodePhase::Rma;
}

void restartIntake(Intake& intake, Time now) {
  intake.step = IntakeStep::Gate;
  intake.since = now;
  intake.pairings.clear();
  intake.fabricNote.clear();
  intake.fabricDoubt.clear();
  intake.passedCollective = false;
}

std::string howToEndIntakeQuarantine(const Situation& at) {
  const bool mayRepair =
      at.policy != nullptr && checkIntakePolicy(*at.policy, IntakeAction::Repair);
  return fmt::format(
      "To try again, run `farrier intake retry {0}`{1}. To collect the evidence for the vendor, "
      "run "
      "`farrier rma {0}`.",
      at.name, mayRepair ? fmt::format(" or `farrier intake repair {}`", at.name) : "");
}

}  // namespace farrier::decide
