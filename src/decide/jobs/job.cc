#include "decide/jobs/job.h"

#include <cmath>

#include "base/text.h"
#include "decide/jobs/incidents.h"
#include "decide/jobs/job_verdict.h"
#include "decide/jobs/stalls.h"

namespace farrier::decide {
namespace {

/// A JobSet that restarts has no pod for a moment, and a fault may be reported after its victim has
/// gone. So a rank is watched for this long after its end.
constexpr Duration kAfterEnd = 1min;

RankState stateOf(const Pod& ended) {
  if (ended.phase == PodPhase::Succeeded && !ended.terminating) return RankState::Succeeded;
  return ended.isFinished() && !ended.terminating ? RankState::Failed : RankState::Stopped;
}

class Roster {
 public:
  explicit Roster(JobRecordStatus& job) : job_(job) {
    for (const Rank& rank : job.ranks) places_.emplace(rank.uid, places_.size());
    for (const Rank& rank : job.ranks) newest_ = std::max(newest_, rank.from);
  }

  void add(const Pod& pod) {
    if (!places_.try_emplace(pod.meta.uid, job_.ranks.size()).second) return;
    const Time from = pod.placedAt.value_or(pod.meta.createdAt);
    if (job_.ranks.empty() || from < job_.startedAt) job_.startedAt = from;
    if (from >= newest_) std::tie(newest_, job_.owner) = std::pair(from, pod.owner);
    job_.ns = pod.meta.ns;
    job_.name = pod.job.substr(pod.job.find('/') + 1);
    const double gpus = std::clamp(std::ceil(pod.load.gpuUnits + pod.load.gpuSlices), 1.0, 1024.0);
    job_.ranks.push_back({pod.meta.name, pod.meta.uid, pod.nodeName, std::llround(gpus), from});
  }

  void end(const std::string& uid, RankState state, Time time) {
    const auto place = places_.find(uid);
    if (place == places_.end() || job_.ranks.at(place->second).until) return;
    Rank& rank = job_.ranks.at(place->second);
    rank.state = state;
    rank.until = std::max(time, rank.from);
  }

 private:
  JobRecordStatus& job_;
  std::map<std::string, std::size_t> places_;
  Time newest_;
};

// A pod that had finished before Farrier saw it is left out, because a Job keeps such pods for
// days.
void followRanks(JobRecordStatus& job, const JobInputs& inputs, Time now) {
  Roster roster(job);
  for (const auto& [pod, endedAt] : inputs.ended) {
    roster.add(pod);
    roster.end(pod.meta.uid, stateOf(pod), endedAt);
  }
  std::set<std::string_view> present;
  for (const Pod& pod : inputs.pods) {
    present.insert(pod.meta.uid);
    pod.isFinished() ? roster.end(pod.meta.uid, stateOf(pod), now) : roster.add(pod);
  }
  for (const Rank& rank : job.ranks) {
    if (!present.contains(rank.uid)) roster.end(rank.uid, RankState::Stopped, now);
  }
  if (job.ranks.size() > JobRecord::kMostRanks) {
    job.isCutShort = true;
    std::ranges::sort(job.ranks, std::greater(), [](const Rank& rank) {
      return std::pair(rank.until.value_or(Time::max()), std::string_view(rank.uid));
    });
    job.ranks.resize(JobRecord::kMostRanks);
  }
  std::ranges::sort(job.ranks, {},
                    [](const Rank& rank) { return std::tie(rank.from, rank.pod, rank.uid); });
}

}  // namespace

JobDecision followJob(JobRecordStatus stored, const JobInputs& inputs, Time now) {
  JobDecision decision{std::move(stored)};
  JobRecordStatus& job = decision.status;
  followRanks(job, inputs, now);
  if (job.ranks.empty()) return decision;
  const auto wakeBy = [&](std::optional<Time> time) {
    if (time > now && (!decision.wakeAt || time < decision.wakeAt)) decision.wakeAt = time;
  };

  Time lastEnd;
  std::vector<RankReadings> running;
  std::optional<Duration> stallAfter;
  for (const Rank& rank : job.ranks) {
    lastEnd = std::max(lastEnd, rank.until.value_or(Time()));
    if (now > rank.until.value_or(now) + (2 * kAfterEnd)) continue;
    if (rank.until) wakeBy(*rank.until + kAfterEnd);
    inputs.visit(rank.node, [&](const Snapshot& node) {
      addIncidents(rank, node, job.incidents);
      if (rank.until) return;
      running.push_back(readingsOf(rank, node, now));
      if (!stallAfter && node.policy != nullptr) stallAfter = node.policy->stallAfter;
    });
  }
  const bool isOver = running.empty() && !inputs.hasPendingPod && now >= lastEnd + kAfterEnd;
  job.endedAt = isOver ? std::optional(lastEnd) : std::nullopt;
  job.wasCompared = job.wasCompared || canCompare(running);
  addDifferences(running, now, job.differences);
  wakeBy(followStalls(job, running, stallAfter.value_or(kStallAfter), now));
  followInterruptions(job);
  job.verdict = verdictOf(job);
  return decision;
}

}  // namespace farrier::decide
