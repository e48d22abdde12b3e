#include "decide/faults/gpu_users.h"

#include <algorithm>
#include <utility>

namespace farrier::decide {

// A GPU that has left the bus keeps the users that it had last.
void RecentGpuUsers::observe(const HostSample& sample) {
  for (const GpuState& gpu : sample.gpus) {
    Users& users = byGpu_[gpu.address];
    users.before = std::exchange(users.latest, {});
  }
  for (const MemoryHolder& holder : sample.holders) {
    if (!holder.podUid.empty()) byGpu_[holder.gpu].latest.insert(holder.podUid);
  }
  knownFrom_ = std::exchange(latestAt_, sample.time).value_or(sample.time);
}

void RecentGpuUsers::nameIn(std::vector<Fault>& faults, Time backlogReadAt) {
  constexpr std::size_t kMostNamed = 64;
  auto earlier = std::exchange(lastSeen_, {});
  for (Fault& fault : faults) {
    const auto users = byGpu_.find(fault.address);
    if (users == byGpu_.end() || fault.action == Action::None) continue;
    const std::string id = fault.id();
    lastSeen_[id] = fault.lastSeen;
    if (fault.historical || fault.lastSeen == earlier[id] || fault.lastSeen < knownFrom_) continue;
    if (!fault.measured && fault.lastSeen <= backlogReadAt) continue;
    // The latest sample may have been taken just after the GPU failed.
    const auto& [latest, before] = users->second;
    const std::set<std::string>& pods = latest.empty() ? before : latest;
    // A GPU that has failed goes on logging errors after it has stopped listing its pods.
    if (pods.empty() && fault.needsRepair()) continue;
    fault.pods.assign(pods.begin(), pods.end());
    fault.pods.resize(std::min(pods.size(), kMostNamed));
  }
}

}  // namespace farrier::decide
