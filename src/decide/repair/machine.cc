#include "decide/repair/machine.h"

#include "base/text.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/ladder.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMaxCauses = 32;
/// A normal repair has about ten timeline entries.
constexpr std::size_t kMaxSteps = 60;
/// Leaves room in an Event's 1,024 bytes for the commands that end the quarantine.
constexpr std::size_t kMaxReasonInEvent = 600;

RepairPhase phaseAt(const StepDefinition& row, const RemediationStatus& status) {
  if (status.person.awaitsResume) return RepairPhase::Paused;
  // A repair that goes from the queue straight to its release must not take a slot for that.
  const bool staysQueued = row.step == Step::Release && status.phase == RepairPhase::Queued;
  return staysQueued ? RepairPhase::Queued : row.phase;
}

}  // namespace

RepairMachine::RepairMachine(const Situation& situation, const Remediation& stored)
    : at(situation), remediation(stored), status(stored.status) {
  if (status.nodeUid.empty() && at.node != nullptr) status.nodeUid = at.node->meta.uid;
  if (at.policy != nullptr) {
    status.policy = at.policy->meta.name;
    status.mode = nameOf(at.policy->mode);
  }
  for (const Cause& cause : at.everyCause()) {
    const bool known =
        std::ranges::find(status.causes, cause.title, &Cause::title) != status.causes.end();
    if (known || status.causes.size() >= kMaxCauses) continue;
    status.causes.push_back(cause);
    note(Step::Detect, fmt::format("Saw {}.", cause.title));
  }
  const bool isNewWork = at.offer && (!status.work || status.work->id != at.offer->work.id);
  if (!isNewWork || !status.isAtStart() || status.steps.size() >= kMaxSteps) return;
  status.work = at.offer->work;
  note(Step::Detect, fmt::format("The node is wanted for {}.", status.work->title));
}

void RepairMachine::note(Step step, std::string message) {
  status.steps.push_back({step, at.now, std::move(message)});
}

void RepairMachine::noteTried() {
  if (status.remedy.rung != RemedyKind::None && !contains(status.remedy.tried, status.remedy.rung))
    status.remedy.tried.push_back(status.remedy.rung);
}

Decision RepairMachine::enter(Step step, const Reason& reason, std::optional<Notice> notice) {
  if (status.steps.size() >= kMaxSteps + kMaxCauses) {
    return fail(because<"TooManySteps">());
  }
  const StepDefinition& row = rowOf(step);
  status.phase = phaseAt(row, status);
  if (step == Step::Queue) status.validation.untestedSince.reset();
  status.step = step;
  status.deadline =
      at.now + (status.person.awaitsResume ? at.rules().timeouts.waiting : row.timeAllowed(*this));
  status.validation.quietSince.reset();
  status.reason = withAdvice(reason);
  note(step, reason.text);
  if (const auto& [event, warning, needsPerson] = row.event; !notice && !event.empty())
    notice = Notice{warning, std::string(event), status.reason.text, needsPerson};
  // A drain that is tried again is not known to be unblocked until it has ended.
  if (step != Step::Drain || status.attention != kDrainBlocked)
    status.attention = notice && notice->needsPerson ? notice->reason : "";
  return store(std::move(notice));
}

Decision RepairMachine::wait(const Reason& waiting) {
  if (isOverdue()) return failUntilFaultClears(timedOut(waiting));
  status.reason = waiting;
  return storeThen({.wakeAt = status.deadline});
}

Decision RepairMachine::waitForHelp(std::string_view attention, const Reason& waiting) {
  if (isOverdue() || status.attention == attention) return wait(waiting);
  status.attention = attention;
  Decision decision = wait(waiting);
  decision.notice = callPerson(status.attention, withAdvice(waiting).text);
  return decision;
}

Time RepairMachine::renewDeadline() {
  const Duration patience = at.rules().timeouts.waiting;
  if (status.deadline <= at.now + patience / 2) status.deadline = at.now + patience;
  return status.deadline.value_or(at.now) - patience / 2;
}

Decision RepairMachine::waitWithoutEnd(std::string_view attention, const Reason& waiting,
                                       Time callAt) {
  const Time renewAt = renewDeadline();
  const bool isLate = at.now >= callAt;
  if (isLate) status.attention = remediation.status.attention;
  Decision decision = isLate ? waitForHelp(attention, waiting) : wait(waiting);
  decision.wakeBy(isLate ? renewAt : std::min(callAt, renewAt));
  return decision;
}

Decision RepairMachine::watch(Reason reason, bool needsPerson) {
  status.reason = std::move(reason);
  status.attention = needsPerson ? "RepairProposed" : "";
  if (status.reason.text == remediation.status.reason.text) return storeThen({});
  return store(Notice{true, "RepairProposed", status.reason.text, needsPerson});
}

Decision RepairMachine::suspend(const Reason& why, bool needsPerson) {
  const Reason waiting = because<"WaitingWhilePaused">(why);
  status.attention = needsPerson ? "RepairPaused" : "";
  if (status.isSuspended()) return wait(waiting);
  status.phase = RepairPhase::Paused;
  status.deadline = at.now + at.rules().timeouts.waiting;
  status.reason = waiting;
  note(Step::Pause, fmt::format("Paused, because {}.", why.text));
  return store(Notice{true, "RepairPaused",
                      fmt::format("Paused {}. The repair resumes when that changes. {}",
                                  awaitedIn(waiting), howToRelease(at.name)),
                      needsPerson});
}

Decision RepairMachine::fail(const Reason& problem) {
  const bool isHealthy = status.causes.empty() && !status.validation.owesTest &&
                         at.node != nullptr && at.node->meta.uid == status.nodeUid;
  if (auto& work = status.work;
      work && work->stage == WorkStage::Pending && isHealthy && status.isUntouched()) {
    work->stage = WorkStage::GivenUp;
    const Reason reason = because<"WorkGivenUp">(work->title, problem);
    return onceConfirmed(enter(Step::Release, reason, Notice{true, "WorkGivenUp", reason.text}));
  }
  Reason reason = withAdvice(problem);
  if (status.endsWithFault)
    appendNote(reason, because<"QuarantineEndsWithFault">(summarise(at.temporaryCauses)));
  Decision decision = end(RepairPhase::Failed, reason);
  if (at.openIntake() != nullptr) {
    decision.notice = Notice{true, "RepairFailed", reason.text};
    return decision;
  }
  decision.notice = callPerson(
      "Quarantined",
      fmt::format("{} {}", shorten(reason.text, kMaxReasonInEvent), howToEndQuarantine(at.name)));
  return decision;
}

Decision RepairMachine::failUntilFaultClears(const Reason& problem) {
  status.endsWithFault =
      at.causes.empty() && !at.temporaryCauses.empty() && !status.remedy.owesRemedy;
  return fail(problem);
}

Decision RepairMachine::end(RepairPhase phase, const Reason& reason) {
  // Unless the agent is known to have refused it, an order may have been obeyed.
  const Remedy* remedy = remedyAt(status.step);
  const bool ordered = remedy != nullptr && remedy->order;
  const OrderResult* result = orderResult();
  const bool refused = result != nullptr && result->outcome == OrderOutcome::Refused;
  if (remedyBegun() || (ordered && !refused)) noteTried();
  status.person.awaitsResume = false;
  status.attention.clear();
  status.phase = phase;
  status.deadline.reset();
  status.reason = reason;
  note(Step::End, reason.text);
  const char* succeeded = status.isOnlyPlanned() ? "MaintenanceEnded" : "Repaired";
  return store(
      Notice{false, phase == RepairPhase::Succeeded ? succeeded : "RepairAborted", reason.text});
}

Decision RepairMachine::store(std::optional<Notice> notice) const {
  Remediation next = remediation;
  next.status = status;
  return {.effect = WriteStatus<Remediation>{std::move(next)},
          .notice = std::move(notice),
          .claims = {.repairSlot = status.usesSlot()}};
}

Decision RepairMachine::storeThen(Decision decision) const {
  return status == remediation.status ? std::move(decision) : store();
}

const OrderResult* RepairMachine::orderResult() const {
  const Remedy* remedy = remedyOf(status.remedy.rung);
  if (at.report == nullptr || remedy == nullptr || !remedy->order) return nullptr;
  return findBy(at.report->status.orders, &OrderResult::id,
                remediation.orderId(status.remedy.rung));
}

bool RepairMachine::remedyBegun() const {
  const Remedy* remedy = remedyOf(status.remedy.rung);
  return remedy != nullptr && remedy->hasBegun(*this);
}

bool RepairMachine::awaitsRestart() const {
  return remedyBegun() && !status.remedy.treated && remedyOf(status.remedy.rung)->restartsNode;
}

// On a node that Farrier only observes, the labels may be meant for AMD's operator.
bool RepairMachine::isLabelled(std::string_view label) const {
  return at.whyForbidden.empty() && at.node->label(label) == "true";
}

// The person who made a Maintenance has approved its work, but no remedy for a fault.
bool RepairMachine::lacksApproval() const {
  if (at.policy == nullptr || at.policy->mode != Mode::Approve || remediation.isApproved())
    return false;
  if (!status.work || status.work->action == WorkAction::Notice) return true;
  return workToDo(at, status) == nullptr &&
         (!at.causes.empty() || status.remedy.owesRemedy || at.now >= drainsAt());
}

bool RepairMachine::awaitsWork() const {
  return status.work && status.work->stage == WorkStage::Pending && at.offer &&
         at.offer->work.id == status.work->id;
}

std::string RepairMachine::purpose() const {
  const PlannedWork* work = workToDo(at, status);
  if (work == nullptr && !at.isFaulty() && status.isOnlyPlanned() && status.remedy.needsReplacement)
    return "a failed test";
  if (work == nullptr && !at.isFaulty() && status.work) work = &*status.work;
  return work == nullptr ? summarise(at.everyCause()) : work->title;
}

Time RepairMachine::drainsAt() const {
  const TimelineEntry* taint = findBy(status.steps, &TimelineEntry::name, Step::Taint);
  return at.drainDueAt(taint == nullptr ? at.now : taint->time);
}

const TestProfile& RepairMachine::testProfile() const {
  // A node in intake needs no test here. A burn-in follows, and the intake taint keeps jobs off
  // until then.
  static const TestProfile kNone{.skip = true};
  if (at.openIntake() != nullptr) return kNone;
  // A test of the GPUs says nothing about a port, and would have to wait for the jobs.
  if (status.isOnlyForTemporaryFaults() && !status.validation.owesTest) return kNone;
  if (status.isOnlyPlanned() && status.isUntouched() && !status.validation.owesTest) return kNone;
  // Only the test that the node failed can show that it is fixed.
  if (at.policy != nullptr && findBy(status.causes, &Cause::code, kIdleCheckFailed) != nullptr)
    return at.policy->idleChecks.test;
  // With several causes, a test that one asks for is not skipped for another.
  const TestProfile* chosen = nullptr;
  for (const Cause& cause : status.causes) {
    const Mapping* mapping = at.mappingOf(cause);
    const TestProfile& wanted =
        mapping != nullptr && mapping->test ? *mapping->test : at.rules().test;
    if (chosen == nullptr || chosen->skip) chosen = &wanted;
  }
  return chosen == nullptr ? at.rules().test : *chosen;
}

}  // namespace farrier::decide
