#include "decide/repair/progress.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMaxCauses = 32;
/// A whole repair takes about ten.
constexpr std::size_t kMaxSteps = 60;
/// Leaves room in an Event's 1,024 bytes for the way out.
constexpr std::size_t kMaxReasonInEvent = 650;

RepairPhase phaseOf(Step step, RepairPhase current) {
  switch (step) {
    case Step::Approval: return RepairPhase::Proposed;
    case Step::Queue: return RepairPhase::Queued;
    case Step::Drain: return RepairPhase::Draining;
    case Step::Reboot: return RepairPhase::Repairing;
    case Step::Release: return current == RepairPhase::Queued ? current : RepairPhase::Validating;
    default: return RepairPhase::Validating;
  }
}

Duration timeAllowed(Step step, const RemediationPolicy& rules, const TestProfile& test) {
  switch (step) {
    case Step::Drain: return rules.timeouts.drain;
    case Step::Reboot: return rules.timeouts.reboot;
    case Step::Ready: return rules.timeouts.ready;
    // The test's own deadline comes first, and knows more about the cause.
    case Step::Test: return std::chrono::seconds(test.timeoutSeconds) + 1min;
    case Step::Settle: return rules.settleTime + rules.timeouts.clear;
    default: return rules.timeouts.waiting;
  }
}

std::optional<Notice> noticeOf(Step step, const std::string& message) {
  switch (step) {
    case Step::Approval: return Notice{true, "ApprovalNeeded", message};
    case Step::Drain: return Notice{false, "Draining", message};
    case Step::Reboot: return Notice{false, "Rebooting", message};
    default: return std::nullopt;
  }
}

}  // namespace

Progress::Progress(const Situation& situation, const Remediation& stored)
    : at(situation), remediation(stored), status(stored.status) {
  if (status.nodeUid.empty() && at.node != nullptr) status.nodeUid = at.node->meta.uid;
  if (at.policy != nullptr) {
    status.policy = at.policy->meta.name;
    status.mode = nameOf(at.policy->mode);
  }
  for (const Cause& cause : at.causes) {
    const bool known =
        std::ranges::find(status.causes, cause.title, &Cause::title) != status.causes.end();
    if (known || status.causes.size() >= kMaxCauses) continue;
    status.causes.push_back(cause);
    note(Step::Detect, fmt::format("Saw {}.", cause.title));
  }
}

void Progress::note(Step step, std::string message) {
  status.steps.push_back({step, at.now, std::move(message)});
}

Decision Progress::enter(Step step, std::string message) {
  if (status.steps.size() >= kMaxSteps + kMaxCauses) {
    return fail("The repair kept going back to earlier steps.",
                "Look for a condition that flaps, or a pod that tolerates the taint and returns.");
  }
  status.phase = phaseOf(step, status.phase);
  status.step = step;
  status.deadline = at.now + timeAllowed(step, at.rules(), testProfile());
  status.quietSince.reset();
  status.reason = message;
  note(step, std::move(message));
  return store(noticeOf(step, status.reason));
}

Decision Progress::wait(std::string_view forWhat, std::string_view advice) {
  // It may end in someone else's sentence.
  if (forWhat.ends_with('.')) forWhat.remove_suffix(1);
  if (status.deadline && at.now >= *status.deadline) {
    return fail(fmt::format("Gave up waiting {}.", forWhat), advice);
  }
  status.reason = fmt::format("Waiting {}.", forWhat);
  return storeThen({.wakeAt = status.deadline});
}

Decision Progress::watch(std::string reason) {
  status.reason = std::move(reason);
  if (status.reason == remediation.status.reason) return storeThen({});
  return store(Notice{true, "RepairProposed", status.reason});
}

Decision Progress::pause(std::string_view why) {
  const auto forWhat = fmt::format("with the node still tainted, because {}", why);
  if (status.phase == RepairPhase::Paused) return wait(forWhat, "Check the policy.");
  status.phase = RepairPhase::Paused;
  status.deadline = at.now + at.rules().timeouts.waiting;
  status.reason = fmt::format("Waiting {}.", forWhat);
  note(Step::Pause, fmt::format("Paused, because {}.", why));
  return store(Notice{true, "RepairPaused",
                      fmt::format("Paused {}. It goes on when the policy allows. {}", forWhat,
                                  howToRelease(at.name))});
}

Decision Progress::fail(std::string_view problem, std::string_view advice) {
  Decision decision = end(RepairPhase::Failed, fmt::format("{} {}", problem, advice));
  decision.notice = Notice{
      true, "Quarantined",
      fmt::format("{} {}", shorten(status.reason, kMaxReasonInEvent), howToRelease(at.name))};
  return decision;
}

Decision Progress::end(RepairPhase phase, std::string reason) {
  status.phase = phase;
  status.deadline.reset();
  status.reason = reason;
  note(Step::End, std::move(reason));
  return store(
      Notice{false, phase == RepairPhase::Succeeded ? "Repaired" : "RepairAborted", status.reason});
}

Decision Progress::store(std::optional<Notice> notice) const {
  Remediation next = remediation;
  next.status = status;
  return {.effect = WriteStatus<Remediation>{std::move(next)}, .notice = std::move(notice)};
}

Decision Progress::storeThen(Decision decision) const {
  return status == remediation.status ? std::move(decision) : store();
}

const OrderResult* Progress::rebootResult() const {
  if (at.report == nullptr) return nullptr;
  const auto& results = at.report->status.orders;
  const auto found = std::ranges::find(results, remediation.rebootOrderId(), &OrderResult::id);
  return found == results.end() ? nullptr : &*found;
}

bool Progress::rebootStarted() const {
  const OrderResult* result = rebootResult();
  return result != nullptr && result->outcome == OrderOutcome::Started;
}

bool Progress::lacksApproval() const {
  return at.policy != nullptr && at.policy->mode == Mode::Approve && !remediation.spec.approved;
}

const TestProfile& Progress::testProfile() const {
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
