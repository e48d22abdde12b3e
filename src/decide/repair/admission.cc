// The steps of a repair from the detection of a fault until the repair gets a slot.

#include "base/text.h"
#include "decide/intake/arrival.h"
#include "decide/limits/repair_limits.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/drain_scope.h"
#include "decide/repair/ladder.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

constexpr std::string_view kTestBlocked = "TestBlocked";
constexpr std::string_view kKeptOff = "KeptOff";
constexpr std::string_view kReplacementLimit = "ReplacementLimit";

bool personAskedFor(const RepairMachine& repair) {
  const Situation& at = repair.at;
  // `answersUsed` is zero only if a person, and not the policy's onFailure, asked for the repair.
  if (const Intake* intake = at.openIntake()) return intake->answersUsed == 0;
  return at.gpuNode->spec.retry ==
         derivedName(at.name, std::to_string(repair.remediation.spec.incident - 1));
}

Decision joinQueue(RepairMachine& repair, std::string_view why) {
  return repair.enter(Step::Queue, because<"Queued">(why));
}

Decision askForApproval(RepairMachine& repair) {
  return repair.enter(
      Step::Approval,
      because<"ApprovalNeeded">(
          repair.status.isOnlyPlanned() ? repair.purpose() : summarise(repair.status.causes),
          repair.at.name));
}

Decision waitForSlot(RepairMachine& repair, const Reason& limit) {
  return repair.wait(because<"WaitingForRepairSlot">(limit));
}

/// A wait that never ends in quarantine. A person is called after the time that a drain is allowed.
Decision waitWithoutEnd(RepairMachine& repair, std::string_view attention, const Reason& waiting) {
  return repair.waitWithoutEnd(attention, waiting,
                               repair.status.steps.back().time + repair.at.rules().timeouts.drain);
}

// Nothing is known to be broken, so a long job is no reason for a quarantine. But the pod may be a
// service that never ends.
Decision waitForJob(RepairMachine& repair, const Pod& busy) {
  return waitWithoutEnd(
      repair, kTestBlocked,
      because<"WaitingForJobBeforeTest">(busy.meta.key(), howToRelease(repair.at.name)));
}

// The node is neither drained nor rebooted. But a detector that restarts also clears its
// condition, so the GPUs are still tested, once the jobs on them have ended by themselves.
Decision returnWithoutRemedy(RepairMachine& repair) {
  const Situation& at = repair.at;
  const RemediationStatus& status = repair.status;
  const bool isPlanned = status.isOnlyPlanned();
  const Reason workIsOver = isPlanned && status.isUntouched()
                                ? because<"WorkWithdrawn">(repair.purpose())
                                : because<"WorkResumed">();
  // The agent of a new machine cannot know that a GPU is missing, so the step Ready counts them.
  const bool hasEveryGpu = at.report->status.testableGpus() >= at.expectedGpus();
  if (repair.testProfile().skip && (isPlanned ? status.isUntouched() : hasEveryGpu)) {
    if (isPlanned) return onceConfirmed(repair.enter(Step::Release, workIsOver));
    if (!hasSettled(repair)) return waitToSettle(repair);
    return onceConfirmed(repair.enter(Step::Release, status.isOnlyForTemporaryFaults()
                                                         ? because<"TemporaryFaultCleared">()
                                                         : because<"FaultClearedUntested">()));
  }
  if (const Pod* busy = gpuJob(at)) return waitForJob(repair, *busy);
  if (const auto limit = limitOnSlot(at)) return waitForSlot(repair, *limit);
  return repair.enter(Step::Ready, isPlanned ? workIsOver : because<"FaultCleared">());
}

std::string_view whatWouldBeDone(const RepairMachine& repair) {
  const Situation& at = repair.at;
  if (at.causes.empty() && at.now >= repair.drainsAt()) return "drain and quarantine the node";
  if (at.causes.empty()) {
    return at.drainDueAt() == Time::max()
               ? "taint the node (and evict nothing)"
               : "taint the node (and drain it later, if the fault lasts)";
  }
  const Remedy* remedy = nextRemedy(at, repair.status);
  if (remedy == &kReplace) return remedy->plan;
  if (findBy(at.causes, &Cause::action, Action::Inspect) != nullptr || remedy == nullptr)
    return "taint, drain and quarantine the node";
  if (at.workflowMapping() != nullptr) return "taint and drain the node and run a Workflow";
  if (at.physicalMapping() != nullptr) return "taint and drain the node and call a person";
  if (!usesLadder(at)) return "taint, drain and test the node";
  return remedy->plan;
}

Decision waitOut(RepairMachine& repair, const EvictionDelay& delay) {
  Decision decision = repair.wait(delay.waiting);
  decision.wakeBy(delay.until);
  return decision;
}

// The jobs of a faulty node are evicted first, because they may be hanging.
std::optional<Decision> awaitReplacementSlot(RepairMachine& repair) {
  const Situation& at = repair.at;
  const auto limit = limitOnReplacement(at);
  if (!limit || nextRemedy(at, repair.status) != &kReplace ||
      (!at.causes.empty() && !podsInTheWay(repair).empty()))
    return std::nullopt;
  repair.status.attention = repair.remediation.status.attention;
  Decision decision =
      repair.waitForHelp(kReplacementLimit, because<"WaitingForReplacementSlot">(*limit));
  decision.wakeBy(at.replacements.nextAllowedAt);
  return decision;
}

Decision takeSlot(RepairMachine& repair) {
  const Situation& at = repair.at;
  if (const auto retryAt = repair.status.retryAt; retryAt && at.now < *retryAt)
    return waitOut(repair,
                   {repair.status.drain.lateArrivals > 0 && !repair.status.drain.pods.empty()
                        ? because<"WaitingForNewPodsToStop">(repair.status.drain.pods.back().name)
                        : because<"WaitingToRetryDrain">(),
                    *retryAt});
  if (mayBeCutOff(repair)) return repair.wait(because<"WaitingToRuleOutPartition">());
  if (const auto delay = delayOnEvictions(repair)) {
    // A job may run for longer than timeouts.waiting, and its node is no worse for that.
    if (!hasCode<"WaitingForJobToEnd">(delay->waiting)) return waitOut(repair, *delay);
    return repair.waitWithoutEnd(kKeptOff, delay->waiting,
                                 repair.status.steps.back().time + at.rules().timeouts.waiting);
  }
  if (auto move = awaitReplacementSlot(repair)) return *move;
  if (const auto limit = limitOnSlot(at)) return waitForSlot(repair, *limit);
  return onceConfirmed(repair.enter(
      Step::Drain,
      because<"Draining">(counted(std::ssize(podsInTheWay(repair)), "pod"), repair.purpose())));
}

/// Before the taint, for a node that has no fault.
Decision awaitTaintForWork(RepairMachine& repair, const Reason& why) {
  repair.status.reason = because<"WaitingToBeginWork">(repair.purpose(), why);
  repair.status.attention.clear();
  return repair.storeThen({.wakeAt = repair.at.replacements.nextAllowedAt});
}

}  // namespace

Decision detect(RepairMachine& repair) {
  const Situation& at = repair.at;
  if (at.openIntake() != nullptr && intakeKeepsRepairOff(at))
    return repair.end(RepairPhase::Aborted, because<"LeftToIntake">());
  const bool tainted =
      at.node->isTainted() && (at.whyForbidden.empty() || !at.node->taintedFor.empty());
  if (tainted) {
    // A person who asked for the retry has already agreed to go past the recoveryPolicy.
    repair.status.person.extraRun = personAskedFor(repair);
    repair.status.validation.owesTest = at.node->taintedFor != repair.remediation.meta.name;
    const auto& keys = at.node->own.taints;
    repair.note(Step::Taint, fmt::format("Tainted the node with {}:NoSchedule.",
                                         keys.empty() ? kTaintKey : join(keys, ":NoSchedule, ")));
    if (at.causes.empty() && !at.temporaryCauses.empty())
      return joinQueue(repair, "the fault may be temporary");
    if (const auto& work = repair.status.work; work && at.causes.empty())
      return repair.enter(Step::Queue, because<"WaitingForTurn">(work->title));
    return repair.lacksApproval() ? askForApproval(repair)
                                  : joinQueue(repair, "its policy needs no approval");
  }
  if (!at.isFaulty() && !repair.awaitsWork()) {
    return repair.end(RepairPhase::Aborted, repair.status.isOnlyPlanned()
                                                ? because<"WorkWithdrawn">(repair.purpose())
                                                : because<"FaultGoneBeforeRepair">());
  }
  const Reason why = at.whyBlocked().empty() ? limitOnTaint(at).value_or(Reason()) : at.obstacle();
  if (!at.isFaulty()) return awaitTaintForWork(repair, why);
  // A tripped breaker calls a person once, for the whole pool.
  return repair.watch(
      because<"RepairProposed">(whatWouldBeDone(repair), summarise(at.everyCause()), why),
      at.whyBlocked().empty() && !at.pool.breakerTripped);
}

Decision approval(RepairMachine& repair) {
  if (repair.remediation.isApproved()) return joinQueue(repair, "a person approved it");
  if (!repair.lacksApproval()) return joinQueue(repair, "its policy no longer needs approval");
  if (!repair.at.isFaulty() && repair.at.whyUnknown.empty() && !repair.awaitsWork() &&
      !repair.status.remedy.owesRemedy) {
    return joinQueue(repair, "the fault has cleared, so there is nothing to approve");
  }
  const Situation& at = repair.at;
  Reason waiting = because<"WaitingForApproval">(at.name);
  if (at.isFaulty())
    appendNote(waiting,
               because<"PlannedRepair">(summarise(at.everyCause()), whatWouldBeDone(repair)));
  return repair.wait(waiting);
}

Decision queue(RepairMachine& repair) {
  const Situation& at = repair.at;
  RemediationStatus& status = repair.status;
  if (contains(std::array{kTestBlocked, kKeptOff, kReplacementLimit, kJobOnDeadGpu},
               status.attention))
    status.attention.clear();
  if (at.node->terminating) return repair.wait(because<"WaitingForNodeRemoval">());
  if (repair.awaitsRestart()) {
    return repair.wait(because<"WaitingForEarlierReboot">());
  }
  // A temporary fault, such as PortDown, only taints the node until its drainAfter has passed.
  const bool needsDrain = !at.causes.empty() || status.remedy.owesRemedy ||
                          at.now >= repair.drainsAt() || workToDo(at, status) != nullptr;
  if (!needsDrain && repair.awaitsWork() && status.isUntouched()) {
    const auto delay = delayOnEvictions(repair);
    return waitOut(repair, {delay ? delay->waiting : because<"WaitingForTurn">(repair.purpose()),
                            std::min(delay ? delay->until : Time::max(), repair.drainsAt())});
  }
  if (!needsDrain && !at.isFaulty() && at.whyUnknown.empty()) return returnWithoutRemedy(repair);
  status.validation.quietSince.reset();
  if (!needsDrain && at.isFaulty() && repair.drainsAt() == Time::max()) {
    return waitWithoutEnd(repair, kKeptOff,
                          because<"WaitingWithJobsKeptOff">(summarise(at.temporaryCauses),
                                                            at.temporaryCauses.front().advice));
  }
  if (!needsDrain && at.isFaulty()) {
    return waitOut(repair, {because<"WaitingBeforeDrain">(describeTime(repair.drainsAt()),
                                                          summarise(at.temporaryCauses)),
                            repair.drainsAt()});
  }
  if (!needsDrain) {
    return repair.wait(status.isOnlyPlanned() ? because<"WaitingToLearnHealth">(at.whyUnknown)
                                              : because<"WaitingToConfirmFault">(at.whyUnknown));
  }
  if (repair.lacksApproval()) return askForApproval(repair);
  if (auto move = freeJobsFromDeadGpus(repair)) return *move;
  if (workToDo(at, status) != nullptr) return takeSlot(repair);
  if (auto move = stopAtAttemptLimit(repair)) return *move;
  if (auto move = awaitTemplate(repair)) return *move;
  return takeSlot(repair);
}

}  // namespace farrier::decide::steps
