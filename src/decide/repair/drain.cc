#include "base/text.h"
#include "decide/jobs/fault_victims.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/drain_scope.h"
#include "decide/repair/ladder.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

constexpr std::size_t kMaxPodsListed = 512;
constexpr Duration kEvictionInterval = 5s;
constexpr std::int64_t kMaxBlockedDrains = 3;
constexpr std::int64_t kMaxLateArrivals = 4;

Reason waitingForPods(const Situation& at, const std::vector<const Pod*>& left) {
  if (const auto refusal = refusedEviction(at, left); !refusal.empty())
    return because<"WaitingToEvict">(refusal);
  const auto others = left.size() > 1 ? fmt::format(" and {} more", left.size() - 1) : "";
  return because<"WaitingForPodsToStop">(left.front()->meta.key() + others);
}

// The pod may be waiting for a node that is itself waiting for this slot.
Decision giveUpSlot(RepairMachine& repair, const Reason& reason, std::string_view advice) {
  repair.status.retryAt = repair.at.now + repair.at.rules().timeouts.drain / 6;
  return repair.enter(Step::Queue, reason,
                      callPerson(kDrainBlocked, fmt::format("{} {}", reason.text, advice)));
}

// With the chart's admission policy, only a pod that names its node gets past the fence.
Decision stopForNewPods(RepairMachine& repair, const Pod& latest) {
  const Reason failure = because<"PodsKeepComing">(latest.meta.key());
  if (++repair.status.drain.blockedDrains >= kMaxBlockedDrains) return repair.fail(failure);
  // The next try gets one eviction.
  repair.status.drain.lateArrivals = kMaxLateArrivals - 1;
  return giveUpSlot(repair, because<"DrainPostponedForNewPods">(latest.meta.key()),
                    adviceFor(failure));
}

/// Whether the next evictions would be for planned work, and not for a fault.
bool isForWork(const RepairMachine& repair) {
  const Situation& at = repair.at;
  const bool isFaulty = !at.causes.empty() || at.now >= repair.drainsAt();
  return repair.awaitsWork() && !repair.status.remedy.owesRemedy &&
         (!isFaulty || workToDo(at, repair.status) != nullptr);
}

/// A Maintenance interrupts a job only in the run that it first saw.
bool isSparedBy(const Maintenance& maintenance, const Pod& pod) {
  const KnownJob* known = findBy(maintenance.status.jobs, &KnownJob::name, pod.job);
  return pod.inGang && (known == nullptr || !known->covers(pod.meta.createdAt));
}

std::optional<EvictionDelay> delayForWork(const RepairMachine& repair, const WorkOffer& offer) {
  const Situation& at = repair.at;
  for (const Pod* pod : podsInTheWay(repair)) {
    if (!pod->runsJob() || pod->terminating) continue;
    if (at.now < offer.evictFrom)
      return EvictionDelay{
          because<"WaitingForJobBeforeDrain">(pod->meta.key(), describeTime(offer.evictFrom)),
          offer.evictFrom};
    if (offer.work.action != WorkAction::Notice && isSparedBy(*at.maintenance, *pod))
      return EvictionDelay{because<"WaitingForRestartedJob">(pod->job, offer.work.title),
                           Time::max()};
  }
  return std::nullopt;
}

std::optional<EvictionDelay> delayForJobs(const RepairMachine& repair) {
  const TimelineEntry* taint = findBy(repair.status.steps, &TimelineEntry::name, Step::Taint);
  const Duration patience = repair.at.rules().drain.letJobsFinish;
  if (taint == nullptr || patience == 0s || repair.at.now >= taint->time + patience)
    return std::nullopt;
  for (const Pod* pod : podsInTheWay(repair)) {
    if (!pod->runsJob() || pod->terminating) continue;
    return EvictionDelay{
        because<"WaitingForJobBeforeDrain">(pod->meta.key(), describeTime(taint->time + patience)),
        taint->time + patience};
  }
  return std::nullopt;
}

// Until Slurm has drained an empty slurmd, a job may start there at any moment.
std::optional<EvictionDelay> delayForSlurm(const RepairMachine& repair) {
  constexpr Duration kTimeToDrainInSlurm = 2min;
  const Situation& at = repair.at;
  const TimelineEntry* taint = findBy(repair.status.steps, &TimelineEntry::name, Step::Taint);
  if (taint == nullptr || at.isDown()) return std::nullopt;
  for (const Pod* pod : podsInTheWay(repair)) {
    if (pod->terminating) continue;
    if (pod->mustFinish)
      return EvictionDelay{because<"WaitingForJobToEnd">(pod->meta.key()), Time::max()};
    const bool awaitsDrain =
        pod->slurmd && pod->phase == PodPhase::Running && !pod->slurmd->isDraining;
    if (const Time until = taint->time + kTimeToDrainInSlurm; awaitsDrain && at.now < until)
      return EvictionDelay{because<"WaitingForSlurmToDrain">(pod->meta.key()), until};
  }
  return std::nullopt;
}

/// Why no more pods may be evicted for now; unset if they may.
std::optional<Reason> reasonToStop(const RepairMachine& repair,
                                   const std::vector<const Pod*>& left) {
  if (std::ranges::all_of(left, &Pod::terminating)) return std::nullopt;
  if (repair.at.pool.breakerTripped) return because<"DrainStoppedByBreaker">();
  // The queue gives these pods their own grace period, and calls a person if one cannot go.
  if (!std::ranges::all_of(podsOnDeadGpus(repair.at), &Pod::terminating) &&
      !podsKeepComing(repair.status))
    return because<"DrainStoppedForDeadGpu">();
  const auto delay = delayOnEvictions(repair);
  if (!delay) return std::nullopt;
  return because<"DrainStoppedToWait">(awaitedIn(delay->waiting));
}

}  // namespace

// A pod is listed before it is evicted, so that the list is complete even after a crash.
void listPods(RepairMachine& repair, const std::vector<const Pod*>& left) {
  auto& listed = repair.status.drain.pods;
  for (DrainedPod& entry : listed) {
    const bool running = std::ranges::any_of(
        left, [&](const Pod* pod) { return pod->meta.uid == entry.uid && !pod->terminating; });
    if (!running && !entry.evictedAt) entry.evictedAt = repair.at.now;
  }
  for (const Pod* pod : left) {
    if (findBy(listed, &DrainedPod::uid, pod->meta.uid) != nullptr ||
        listed.size() >= kMaxPodsListed)
      continue;
    // A pod that was created before the repair may be bound late, as in a gang. It does not replace
    // an evicted pod, so it is not counted.
    if (!listed.empty() && listed.back().evictedAt &&
        pod->meta.createdAt >= repair.remediation.meta.createdAt)
      ++repair.status.drain.lateArrivals;
    listed.push_back({pod->meta.key(), pod->meta.uid});
    if (pod->terminating) listed.back().evictedAt = repair.at.now;
  }
}

bool podsKeepComing(const RemediationStatus& status) {
  return status.drain.lateArrivals >= kMaxLateArrivals;
}

std::string refusedEviction(const Situation& at, const std::vector<const Pod*>& pods) {
  for (const Pod* pod : pods) {
    const std::string refusal = at.lastAttempt(pod->meta.uid).refusal;
    if (pod->terminating || refusal.empty()) continue;
    return fmt::format("pod {}, which was refused: {}", pod->meta.key(), refusal);
  }
  return {};
}

// With no grace at all, the API forgets a pod before its processes have ended.
std::optional<std::int64_t> graceFor(std::int64_t setting) {
  return setting < 0 ? std::nullopt : std::optional(std::max(setting, std::int64_t{1}));
}

std::vector<const Pod*> podsInTheWay(const RepairMachine& repair) {
  const Remedy* remedy = nextRemedy(repair.at, repair.status);
  const bool onlyGpus = remedy != nullptr && !remedy->restartsNode;
  auto pods = podsToDrain(repair.at, onlyGpus ? faultyGpus(repair.at) : std::vector<std::string>());
  // A restart ends a pod that is stuck, but the pod of a Maintenance would run beside it.
  const PlannedWork* work = workToDo(repair.at, repair.status);
  if (work == nullptr || work->action != WorkAction::Run || work->podSucceeded)
    std::erase_if(pods, [&](const Pod* pod) { return isStuck(repair.at, *pod); });
  return pods;
}

std::optional<EvictionDelay> delayOnEvictions(const RepairMachine& repair) {
  const Time now = repair.at.now;
  if (const auto& offer = repair.at.offer; offer && isForWork(repair)) {
    if (auto delay = delayForWork(repair, *offer)) return delay;
    // A cloud does not wait for a window.
    if (offer->work.action == WorkAction::Notice && now >= offer->evictFrom) return std::nullopt;
  } else if (auto delay = delayForJobs(repair)) {
    return delay;
  }
  if (auto delay = delayForSlurm(repair)) return delay;
  const Time opens = nextOpening(repair.at.rules().maintenanceWindows, now);
  if (opens == now) return std::nullopt;
  return EvictionDelay{because<"WaitingForMaintenanceWindow">(describeTime(opens)),
                       std::min(opens, now + 1h)};
}

Decision drain(RepairMachine& repair) {
  const Situation& at = repair.at;
  const auto left = podsInTheWay(repair);
  listPods(repair, left);
  if (!needsRemedy(repair) && at.now < repair.drainsAt())
    return repair.enter(Step::Queue, repair.status.isOnlyPlanned()
                                         ? because<"WorkWithdrawn">(repair.purpose())
                                         : because<"FaultClearedInDrain">());
  if (left.empty()) return chooseRemedy(repair);
  if (const auto why = reasonToStop(repair, left)) return repair.enter(Step::Queue, *why);
  if (podsKeepComing(repair.status)) return stopForNewPods(repair, *left.back());
  const Reason waiting = waitingForPods(at, left);
  if (repair.isOverdue() && ++repair.status.drain.blockedDrains < kMaxBlockedDrains)
    return giveUpSlot(repair, because<"DrainPostponed">(awaitedIn(waiting)), adviceFor(waiting));
  Decision decision = repair.wait(waiting);
  if (decision.effect) return decision;
  for (const Pod* pod : left) {
    if (stuckAt(*pod) > at.now) decision.wakeBy(stuckAt(*pod));
  }
  return evictWhenDue(at, left, graceFor(at.rules().drain.gracePeriodSeconds), std::move(decision));
}

Decision evictWhenDue(const Situation& at, const std::vector<const Pod*>& pods,
                      std::optional<std::int64_t> grace, Decision waiting) {
  Evict evict{.graceSeconds = grace};
  for (const Pod* pod : pods) {
    // A firmware update that is cut short can ruin a device.
    const bool isAtWork = pod->work && pod->meta.ns == at.ownNamespace &&
                          pod->phase == PodPhase::Running && at.node->isReady();
    if (pod->terminating || isAtWork) continue;
    const Time due = std::max(at.now, at.lastAttempt(pod->meta.uid).time + kEvictionInterval);
    if (due <= at.now) evict.pods.push_back(pod->meta);
    waiting.wakeBy(due);
  }
  return evict.pods.empty() ? waiting : onceConfirmed({.effect = std::move(evict)});
}

}  // namespace farrier::decide::steps
