#include "decide/intake/machine.h"

#include "base/text.h"
#include "decide/checks/tests.h"
#include "decide/intake/intake.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/repair.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kFailuresKept = 10;
constexpr std::size_t kMaxMessageBytes = 600;
constexpr const char* kInconclusive = "Inconclusive";
/// The longest wait for a slot or an approval. Many new nodes, with a day's burn-in each, can take
/// weeks.
constexpr Duration kLongestWait = std::chrono::days(60);

const IntakePolicy& intakeRulesOf(const Snapshot& snapshot) {
  static const IntakePolicy kDefaults;
  return snapshot.policy == nullptr ? kDefaults : snapshot.policy->intake;
}

IntakeAction nextFailureAction(const IntakeMachine& machine, const IntakeProblem& problem) {
  const auto& answers = machine.rules.onFailure;
  const auto used = static_cast<std::size_t>(machine.intake.answersUsed);
  const IntakeAction action = used < answers.size() ? answers[used] : IntakeAction::Rma;
  // Neither a reboot nor an RMA fixes a wrong driver, a missing image or a partner's fault.
  const bool needsEvidence = action == IntakeAction::Rma || action == IntakeAction::Repair;
  return needsEvidence && !problem.isHardware ? IntakeAction::Quarantine : action;
}

void noteFailure(Intake& intake, IntakeFailure failure) {
  failure.message = shorten(printable(failure.message), kMaxMessageBytes);
  if (failure.message.ends_with('.')) failure.message.pop_back();
  if (intake.failures.size() >= kFailuresKept) intake.failures.erase(intake.failures.begin());
  intake.failures.push_back(std::move(failure));
}

}  // namespace

IntakeMachine::IntakeMachine(const Situation& situation, Intake stored)
    : at(situation),
      rules(intakeRulesOf(situation)),
      status(situation.gpuNode->status),
      intake(std::move(stored)) {}

std::optional<Duration> IntakeMachine::timeAllowed() const {
  switch (intake.step) {
    case IntakeStep::Gate: return rules.gateTimeout;
    // The test's own deadline comes first, and knows more about the cause.
    case IntakeStep::BurnIn: return std::chrono::seconds(rules.test.totalSeconds()) + 5min;
    case IntakeStep::Fabric: return rules.fabric.partnerWait;
    case IntakeStep::Quarantined:
    case IntakeStep::Done: return std::nullopt;
    case IntakeStep::Queue:
    case IntakeStep::Approval:
    case IntakeStep::Release:
    case IntakeStep::Repair: break;
  }
  return kLongestWait;
}

void IntakeMachine::renewDeadline() {
  intake.deadline.reset();
  if (const auto allowed = timeAllowed()) intake.deadline = at.now + *allowed;
}

Decision IntakeMachine::enter(IntakeStep step, Reason reason, std::optional<Notice> notice) {
  intake.fabricTest.clear();
  intake.step = step;
  intake.since = at.now;
  intake.reason = std::move(reason);
  intake.halted = false;
  renewDeadline();
  return store(std::move(notice));
}

Decision IntakeMachine::stay(Reason reason, std::optional<Notice> notice) {
  intake.reason = std::move(reason);
  return store(std::move(notice));
}

Decision IntakeMachine::wait(Reason waiting) {
  if (isOverdue())
    return fail({"TimedOut", fmt::format("it gave up waiting {}", awaitedIn(waiting))});
  return stay(std::move(waiting));
}

Decision IntakeMachine::fail(const IntakeProblem& problem) {
  const IntakeAction action = nextFailureAction(*this, problem);
  ++intake.answersUsed;
  noteFailure(intake, {at.now, intake.step, problem.cause, problem.message, problem.test, action});
  if (intake.step == IntakeStep::BurnIn) intake.needsOwnBurnIn = true;
  return applyFailureAction(action,
                            because<"IntakeFailed">(problem.cause, intake.failures.back().message));
}

// Consecutive tries are stored as one failure, with the time of the first try.
Decision IntakeMachine::retryTest(std::string why, const std::string& test) {
  const bool isNews = !awaitsRetry(intake);
  const Time first = isNews ? at.now : intake.failures.back().time;
  if (!isNews) intake.failures.pop_back();
  const bool givesUp = at.now - first >= at.rules().timeouts.waiting;
  noteFailure(intake, {first, intake.step, kInconclusive, std::move(why), test,
                       givesUp ? IntakeAction::Quarantine : IntakeAction::Retry});
  const auto reason = because<"BurnInCouldNotRun">(intake.failures.back().message);
  if (givesUp) return applyFailureAction(IntakeAction::Quarantine, reason);
  const auto told = withAdvice(because<"TestCouldNotRun">(reason));
  return enter(IntakeStep::Gate, told,
               isNews ? std::optional(callPerson(kTestCouldNotRun, told.text)) : std::nullopt);
}

std::optional<Time> IntakeMachine::retryAt() const {
  // A person's retry clears `burnIn`, so it does not have to wait.
  if (!awaitsRetry(intake) || !intake.burnIn) return std::nullopt;
  return intake.since + delayBeforeRetry(intake.since - intake.failures.back().time);
}

bool awaitsRetry(const Intake& intake) {
  return !intake.failures.empty() && intake.failures.back().cause == kInconclusive &&
         intake.failures.back().action == IntakeAction::Retry &&
         !(intake.burnIn && intake.burnIn->passedAt);
}

Decision IntakeMachine::applyFailureAction(IntakeAction action, const Reason& why) {
  if (action == IntakeAction::Retry) {
    restartIntake(intake, at.now);
    if (awaitsRetry(intake)) intake.burnIn.reset();
    status.rmaSince.reset();
    const auto reason = because<"IntakeRetrying">(why);
    return enter(IntakeStep::Gate, reason, Notice{true, "IntakeRetrying", reason.text});
  }
  if (action == IntakeAction::Repair) {
    intake.burnIn.reset();
    intake.needsOwnBurnIn = true;
    intake.incident = currentRemediation(at).spec.incident;
    intake.rebootFrom = at.causes.empty() ? at.node->bootId : "";
    status.rmaSince.reset();
    const auto reason = because<"IntakeRepairing">(why);
    return enter(IntakeStep::Repair, reason, Notice{true, "IntakeRepairing", reason.text});
  }
  if (action == IntakeAction::Rma) status.rmaSince = at.now;
  return enter(IntakeStep::Quarantined, why,
               callPerson(action == IntakeAction::Rma ? "RmaNeeded" : "Quarantined",
                          fmt::format("{} {}", why.text, howToEndIntakeQuarantine(at))));
}

bool IntakeMachine::hasBurntIn() const {
  if (!intake.burnIn || !intake.burnIn->passedAt) return false;
  const BurnIn& passed = *intake.burnIn;
  const auto& gpus = at.report->status.gpus;
  // GPUs with no serial are known to be the same only until the server is next switched off.
  const bool untouched = passed.bootId == at.node->bootId &&
                         std::ranges::equal(passed.gpus, gpus, {}, &Gpu::serial, &Gpu::serial);
  return untouched || differenceInSerials(passed.gpus, gpus).empty();
}

const BurnIn* IntakeMachine::usableCertificate() const {
  const auto& accepted = at.gpuNode->spec.acceptedBurnIn;
  if (!accepted || !accepted->passedAt || intake.needsOwnBurnIn || !at.whyUnknown.empty())
    return nullptr;
  return differenceInSerials(accepted->gpus, at.report->status.gpus).empty() ? &*accepted : nullptr;
}

std::vector<std::string> IntakeMachine::railsToTest() const {
  const FabricTestSpec& test = rules.fabric.test;
  return test.isCollective() || !test.rails.empty() ? test.rails
                                                    : workingPorts(at.report->status, rules.expect);
}

bool IntakeMachine::needsApproval() const {
  return rules.needsApproval || at.policy->mode == Mode::Approve || intake.railsAreInDoubt();
}

Decision IntakeMachine::goOn() {
  intake.nics = at.report->status.nics;
  std::optional<Notice> notice;
  if (const BurnIn* accepted = hasBurntIn() ? nullptr : usableCertificate()) {
    intake.burnIn = *accepted;
    notice =
        Notice{false, "BurnInSpared",
               "The node's certificate lists the same GPU serials, so it needs no second burn-in."};
  }
  if (const auto due = retryAt(); due && at.now < *due && !hasBurntIn()) {
    Decision waiting = stay(intake.reason);
    waiting.wakeBy(due);
    return waiting;
  }
  if (!hasBurntIn()) return enter(IntakeStep::Queue, because<"GatePassed">());

  if (rules.fabric.enable) intake.rails = railsToTest();
  if (rules.fabric.enable && !intake.hasPassedFabric() && intake.fabricNote.empty())
    return enter(IntakeStep::Fabric, because<"BurnInPassed">(), std::move(notice));
  if (!needsApproval())
    return onceConfirmed(enter(IntakeStep::Release, because<"IntakePassed">(), std::move(notice)));
  const auto reason = intake.fabricNote.empty()
                          ? because<"IntakeApprovalNeeded">(at.name)
                          : because<"ApprovalNeededWithoutFabric">(intake.fabricNote, at.name);
  return enter(IntakeStep::Approval, reason, callPerson("ApprovalNeeded", reason.text));
}

std::string IntakeMachine::newTestName(std::string_view kind) const {
  const auto attempt = fmt::format("{}/{}", formatTime(at.now), at.gpuNode->meta.resourceVersion);
  return derivedName(at.name, fmt::format("{}-{}", kind, shortHash(attempt)));
}

Decision IntakeMachine::store(std::optional<Notice> notice) const {
  GpuNodeStatus next = status;
  next.intake = intake;
  showIntake(at, next);
  if (next == at.gpuNode->status)
    return {.wakeAt = intake.deadline > at.now ? intake.deadline : std::nullopt};
  return storeStatus(at, std::move(next), std::move(notice));
}

}  // namespace farrier::decide
