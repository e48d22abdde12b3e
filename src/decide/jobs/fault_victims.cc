#include "decide/jobs/fault_victims.h"

#include <set>

#include "base/text.h"
#include "decide/repair/drain_scope.h"

namespace farrier::decide {
namespace {

// A GpuNode that was made after a GPU had left the bus does not count that GPU.
std::int64_t knownGpus(const Snapshot& snapshot) {
  if (snapshot.report == nullptr) return snapshot.installedGpus();
  std::set<std::string_view> addresses;
  for (const Gpu& gpu : snapshot.report->status.gpus) addresses.insert(gpu.address);
  for (const Fault& fault : snapshot.report->status.faults) {
    if (fault.code == "GpuMissing" && fault.needsRepair()) addresses.insert(fault.address);
  }
  return std::max(snapshot.installedGpus(), std::ssize(addresses));
}

// The node's capacity may count parts of GPUs, and may have fallen with the fault.
bool hasEveryGpu(const Pod& pod, const Snapshot& snapshot) {
  std::int64_t units = 0;
  for (const auto& [resource, count] : snapshot.node->capacity) units += count;
  return units > 0 && !pod.load.countsClaims &&
         pod.load.gpuUnits >= static_cast<double>(std::max(units, knownGpus(snapshot)));
}

}  // namespace

bool endsAllWork(const std::string& code, const std::string& address, const Snapshot& snapshot) {
  // With MIG, NVIDIA says to let the work of the GPU's other instances finish.
  if (code == "Xid95" && snapshot.report != nullptr &&
      snapshot.report->status.migInstances.contains(address))
    return false;
  return findBy(rulesOf(snapshot).deadGpus.faults, lowercase, lowercase(code)) != nullptr;
}

bool hadGpuOf(const Fault& fault, Time time, const Pod& pod, const Snapshot& snapshot) {
  if (!pod.usesGpu || !pod.runsJob() || pod.tiedToNode || snapshot.isOwn(pod)) return false;
  if (contains(fault.pods, pod.hostUid())) return true;
  // An agent that cannot see processes names no pod.
  const bool isOnGpu = fault.device.empty() && !fault.address.empty();
  return isOnGpu && snapshot.node != nullptr && hasEveryGpu(pod, snapshot) &&
         pod.placedAt.value_or(pod.meta.createdAt) <= time;
}

std::vector<const Pod*> podsOnDeadGpus(const Situation& at) {
  std::vector<const Pod*> pods;
  if (at.report == nullptr) return pods;
  for (const Cause& cause : at.causes) {
    const Fault* fault = findBy(at.report->status.faults, &Fault::id, cause.id);
    if (fault == nullptr || !endsAllWork(cause.code, cause.address, at)) continue;
    for (const Pod* pod : podsToDrain(at, {})) {
      // A slurmd goes only once Slurm has drained it, or its jobs would be sent back to it.
      if (pod->slurmd && !pod->slurmd->isDraining) continue;
      if (hadGpuOf(*fault, cause.since, *pod, at) && !contains(pods, pod)) pods.push_back(pod);
    }
  }
  return pods;
}

}  // namespace farrier::decide
