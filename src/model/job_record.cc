#include "model/job_record.h"

#include <set>

#include "base/text.h"

namespace farrier {

std::optional<Time> JobRecordStatus::failedAt() const {
  std::optional<Time> first;
  if (!interruptions.empty()) first = interruptions.front().from;
  for (const Rank& rank : ranks) {
    if (rank.state == RankState::Failed && (!first || rank.until < first)) first = rank.until;
  }
  return first;
}

std::vector<std::string> JobRecordStatus::latestNodes() const {
  Time lastStart;
  for (const Rank& rank : ranks) lastStart = std::max(lastStart, rank.from);
  const bool isRunning = findBy(ranks, &Rank::state, RankState::Running) != nullptr;
  std::set<std::string> nodes;
  for (const Rank& rank : ranks) {
    if (isRunning ? !rank.until : rank.ranAt(lastStart)) nodes.insert(rank.node);
  }
  return {nodes.begin(), nodes.end()};
}

// A job's name may come from a label, which allows characters that an object's name does not.
std::string jobRecordOf(const Pod& pod) {
  if (!pod.inGang || pod.tiedToNode || pod.labelledFarrier) return {};
  std::string name = lowercase(pod.job);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return derivedName(name, shortHash(pod.job + pod.jobId));
}

}  // namespace farrier
