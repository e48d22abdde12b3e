#include "sim/replay/worst_nodes.h"

namespace farrier::sim {

std::vector<NodeTally> worstNodes(const Trace& trace, const std::vector<LostJob>& jobs) {
  constexpr std::size_t kShown = 10;
  constexpr Duration kNear = 5min;
  std::map<std::string, NodeTally> tallies;
  std::map<std::string, std::map<Time, Time>> endsByStart;
  for (const PastFault& fault : trace.faults) {
    NodeTally& tally = tallies.try_emplace(fault.node, fault.node).first->second;
    ++tally.faults;
    tally.timeOut += fault.end - fault.start;
    endsByStart[fault.node][fault.start] = fault.end;
  }
  for (const LostJob& job : jobs) {
    for (const std::string& node : job.nodes) {
      if (!endsByStart.contains(node)) continue;
      const auto& faults = endsByStart.at(node);
      const auto later = faults.upper_bound(job.end + kNear);
      if (later != faults.begin() && job.end <= std::prev(later)->second + kNear)
        ++tallies.at(node).jobsLost;
    }
  }
  std::vector<NodeTally> worst;
  worst.reserve(tallies.size());
  for (auto& [node, tally] : tallies) worst.push_back(std::move(tally));
  std::ranges::sort(worst, {}, [](const NodeTally& each) {
    return std::tuple(-each.jobsLost, -each.faults, -each.timeOut, std::string_view(each.node));
  });
  worst.resize(std::min(worst.size(), kShown));
  return worst;
}

}  // namespace farrier::sim
