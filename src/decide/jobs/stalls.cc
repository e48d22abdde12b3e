#include "decide/jobs/stalls.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMostStalls = 10;
/// What happened this long before the ranks stopped may have stopped them.
constexpr Duration kJustBefore = 5min;

const JobIncident* fatalIncidentOf(const RankReadings& rank, const JobRecordStatus& job) {
  const auto found = std::ranges::find_if(job.incidents, [&](const JobIncident& each) {
    return each.pod == rank.pod && each.node == rank.node && each.harm == Harm::Fatal;
  });
  return found == job.incidents.end() ? nullptr : &*found;
}

/// When the last rank stopped working; unset if the job may be working. A rank about which nothing
/// is known may be writing a checkpoint, for which the others wait.
std::optional<Time> stalledSince(const JobRecordStatus& job,
                                 const std::vector<RankReadings>& ranks) {
  Time since;
  std::int64_t waiting = 0;
  std::int64_t idle = 0;
  for (const RankReadings& rank : ranks) {
    if (rank.isDown || fatalIncidentOf(rank, job) != nullptr) continue;
    if (!rank.activity.quietSince) return std::nullopt;
    since = std::max(since, *rank.activity.quietSince);
    waiting += rank.activity.waitingGpus;
    idle += std::ssize(rank.activity.idleGpus);
  }
  const bool hasPeers = job.ranks.size() > 1 || waiting + idle > 1;
  return waiting > 0 && waiting >= idle && hasPeers ? std::optional(since) : std::nullopt;
}

/// The ranks that wait are the victims. This finds one that does something else.
Stall stallWithOddRank(const JobRecordStatus& job, const std::vector<RankReadings>& ranks,
                       Time since) {
  const auto by = [&](const auto& rank, std::string evidence) {
    return Stall{since, {}, rank.node, rank.pod, std::move(evidence)};
  };
  for (const RankReadings& rank : ranks) {
    if (const JobIncident* fatal = fatalIncidentOf(rank, job))
      return by(rank, "it had " + fatal->title);
    if (rank.isDown) return by(rank, "its node is not Ready");
  }
  // A job that has got a new rank since then has got over what came before.
  const Time recently = std::max(since - kJustBefore, job.ranks.back().from + 1ms);
  for (const JobIncident& incident : job.incidents) {
    if (incident.harm != Harm::None && incident.time >= recently)
      return by(incident, "it had " + incident.title);
  }
  for (const Rank& rank : job.ranks) {
    if (rank.endedEarly() && rank.until >= recently)
      return by(rank, "it ended, and the others still wait for it");
  }
  const auto isIdle = [](const RankReadings& rank) {
    return rank.activity.waitingGpus == 0 || !rank.activity.idleGpus.empty();
  };
  if (const auto idle = std::ranges::count_if(ranks, isIdle);
      idle == 1 || (idle > 0 && 2 * idle < std::ssize(ranks))) {
    const RankReadings& rank = *std::ranges::find_if(ranks, isIdle);
    const auto& gpus = rank.activity.idleGpus;
    return by(rank,
              rank.activity.waitingGpus == 0
                  ? "its GPUs are idle, while the others wait in a collective"
                  : printable(fmt::format("GPU {} is idle, while the others wait in a collective",
                                          shorten(someOf(gpus), 100))));
  }
  for (const RankDifference& difference : job.differences) {
    if (difference.pointsAtHardware &&
        findBy(ranks, &RankReadings::node, difference.node) != nullptr)
      return by(difference, difference.evidence);
  }
  return {since};
}

}  // namespace

std::optional<Time> followStalls(JobRecordStatus& job, const std::vector<RankReadings>& ranks,
                                 Duration stallAfter, Time now) {
  const auto since = stallAfter > 0s ? stalledSince(job, ranks) : std::nullopt;
  if (job.openStall() != nullptr) {
    if (!since) job.stalls.back().until = now;
    return std::nullopt;
  }
  if (!since) return std::nullopt;
  if (now < *since + stallAfter) return *since + stallAfter;
  if (job.stalls.size() == kMostStalls) job.stalls.erase(job.stalls.begin());
  job.stalls.push_back(stallWithOddRank(job, ranks, *since));
  return std::nullopt;
}

}  // namespace farrier::decide
