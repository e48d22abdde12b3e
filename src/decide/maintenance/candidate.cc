#include "decide/maintenance/candidate.h"

#include "base/text.h"
#include "decide/lifecycle/unknown.h"
#include "decide/limits/replacements.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/drain_scope.h"
#include "decide/repair/remedies/platform.h"

namespace farrier::decide {
namespace {

using CandidateState = Candidate::State;

bool hasWorkOf(const Maintenance& maintenance, const Remediation* repair) {
  return repair != nullptr && repair->status.work &&
         repair->status.work->id == maintenance.meta.uid;
}

/// A reboot or a pod needs a node that works, and a test afterwards must be able to blame the work.
std::string whyTooIll(const Situation& at, const Maintenance& maintenance) {
  if (!at.node->isReady()) return "it is not Ready";
  if (!at.causes.empty()) return "it has a fault, and its repair goes first";
  if (!at.whyUnknown.empty()) return at.whyUnknown;
  const bool reboots = !maintenance.run || maintenance.run->reboot;
  const std::string& problem = at.report->status.rebootProblem;
  if (reboots && !problem.empty() && !platformReboot(at))
    return "its agent cannot reboot it: " + shorten(printable(problem), 200);
  return {};
}

std::string whyUnavailable(const Situation& at, const Maintenance& maintenance) {
  if (auto why = whyUnfitFor(maintenance.action, at); !why.empty()) return why;
  if (!at.whySuspended.empty()) return at.whySuspended;
  if (at.gpuNode == nullptr || !unknownValueIn(at).empty())
    return "Farrier does not know its state";
  if (at.openIntake() != nullptr || at.node->hasTaint(kIntakeTaintKey)) return "it is in intake";
  if (at.maintenance != nullptr && at.maintenance->meta.uid != maintenance.meta.uid)
    return "it has its turn in Maintenance " + at.maintenance->meta.name;
  if (at.offer && at.offer->work.action == WorkAction::Notice)
    return "it is kept for " + at.offer->work.title;
  const Remediation* open = at.openRemediation();
  if (open != nullptr && !open->status.isAtStart()) return "it is being repaired";
  return takesBrokenNodes(maintenance.action) ? "" : whyTooIll(at, maintenance);
}

// A cloud with no capacity, or a bad image, must not cost one node after another. Karpenter adds a
// node only when pods need one, so there is nothing to wait for.
CandidateState stateAfterWork(const Snapshot& snapshot, Time now) {
  const Remediation* latest = snapshot.latestRemediation();
  if (latest == nullptr || !hasCode<"Replaced">(latest->status.reason) ||
      snapshot.replacements.hasSuccessor)
    return CandidateState::Done;
  const PlatformRequest request = latest->status.remedy.request.value_or(PlatformRequest());
  if (request.provider == Provider::Karpenter) return CandidateState::Done;
  return now < request.orderedAt.value_or(now) + kSuccessorWithin ? CandidateState::Working
                                                                  : CandidateState::Failed;
}

/// Unset if the node's work has neither begun nor ended.
std::optional<CandidateState> progressOf(const Maintenance& maintenance, const Snapshot& snapshot,
                                         Time now) {
  switch (outcomeOfWork(snapshot, maintenance.meta.uid)) {
    case WorkOutcome::Done: return stateAfterWork(snapshot, now);
    case WorkOutcome::Failed: return CandidateState::Failed;
    case WorkOutcome::Skipped: return CandidateState::Skipped;
    case WorkOutcome::Open: break;
  }
  // The GpuNode has the outcome a write later than the Remediation.
  const Remediation* latest = snapshot.latestRemediation();
  const Remediation* open = snapshot.openRemediation();
  const bool isRecorded =
      snapshot.gpuNode != nullptr &&
      findBy(snapshot.gpuNode->status.work, &WorkRecord::id, maintenance.meta.uid) != nullptr;
  const bool isWorking =
      open == nullptr ? isRecorded : hasWorkOf(maintenance, latest) && !open->status.isAtStart();
  if (isWorking) return CandidateState::Working;
  // A Node that is younger than the Maintenance has been replaced already.
  const bool hasGone =
      snapshot.node == nullptr || snapshot.node->terminating ||
      (maintenance.action == WorkAction::Replace &&
       snapshot.node->meta.createdAt > maintenance.status.startedAt.value_or(Time::max()));
  if (hasGone || (snapshot.isQuarantined() && !takesBrokenNodes(maintenance.action)))
    return CandidateState::Skipped;
  return std::nullopt;
}

/// Only the waits that may be long are told, so that each step of a node is not a write.
std::string longWaitOf(const Maintenance& maintenance, const Snapshot& snapshot) {
  if (outcomeOfWork(snapshot, maintenance.meta.uid) == WorkOutcome::Done)
    return fmt::format("{} has gone, and no new node has joined its pool yet.", snapshot.name);
  const Remediation* open = snapshot.openRemediation();
  if (open == nullptr || !open->status.isHandedOver()) return {};
  return fmt::format("{0} is drained, and waits for `farrier resume {0}`.", snapshot.name);
}

}  // namespace

std::string whyUnfitFor(WorkAction action, const Snapshot& snapshot) {
  if (snapshot.node == nullptr) return "there is no such Node";
  if (!snapshot.isGpuNode()) return "it has no GPUs";
  if (snapshot.policy == nullptr) return "no FleetPolicy selects it";
  if (auto why = snapshot.policy->whyForbidden(); !why.empty()) return why;
  return action == WorkAction::Replace ? whyCannotReplace(snapshot) : "";
}

Candidate candidateOf(const Maintenance& maintenance, const Snapshot& snapshot, Time now) {
  // A node that is still returning from a turn that was taken back may get its next turn.
  const Duration letJobsFinish =
      maintenance.letJobsFinish.value_or(rulesOf(snapshot).drain.letJobsFinish);
  if (const auto state = progressOf(maintenance, snapshot, now))
    return {.state = *state,
            .why = state == CandidateState::Working ? longWaitOf(maintenance, snapshot) : "",
            .letJobsFinish = letJobsFinish};
  const Situation at(snapshot, now);
  if (const std::string why = whyUnavailable(at, maintenance); !why.empty())
    return {CandidateState::Unavailable, fmt::format("{} must wait, because {}.", at.name, why)};

  Candidate candidate{.letJobsFinish = letJobsFinish};
  for (const Pod* pod : podsToDrain(at, {})) {
    if (pod->runsJob() && !pod->terminating)
      candidate.jobs.push_back({pod->job, pod->meta.createdAt, pod->inGang});
  }
  const Remediation* open = at.openRemediation();
  const bool isTakenUp = hasWorkOf(maintenance, open);
  if (isTakenUp) candidate.why = fmt::format("{}: {}", at.name, open->status.reason.text);
  // A quarantine that has been ended for this work has no Remediation for a moment.
  const bool isOut = open == nullptr && at.node->isTainted() && !at.node->taintedFor.empty();
  if (isOut || (isTakenUp && open->status.isPastTaint())) candidate.state = CandidateState::KeptOff;
  return candidate;
}

}  // namespace farrier::decide
