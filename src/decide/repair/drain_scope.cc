#include "decide/repair/drain_scope.h"

#include "base/text.h"
#include "decide/daemons.h"

namespace farrier::decide {
namespace {

// Which GPUs a pod was given is not known, only which it has open. So a pod with GPUs survives
// only if it has been seen on others.
bool survivesReset(const Pod& pod, const NodeReportStatus& report,
                   const std::vector<std::string>& affected) {
  // Slurm may give any of its GPUs to a job, and the test after the reset needs them.
  if (pod.slurmd) return false;
  bool seenElsewhere = false;
  for (const GpuUser& user : report.users) {
    if (user.podUid != pod.hostUid()) continue;
    if (contains(affected, user.gpu)) return false;
    seenElsewhere = true;
  }
  return seenElsewhere || !pod.usesGpu;
}

// A monitoring pod's DRA claim does not reserve the GPU.
bool holdsGpu(const Snapshot& snapshot, const Pod& pod) {
  if (!pod.usesGpu || pod.isFinished() || snapshot.isOwn(pod)) return false;
  const DaemonSet* owner = ownerOf(snapshot, pod);
  return owner == nullptr || owner->role == GpuRole::None;
}

}  // namespace

std::vector<const Pod*> podsToDrain(const Snapshot& snapshot,
                                    const std::vector<std::string>& resetGpus) {
  const DrainPolicy& policy = rulesOf(snapshot).drain;
  auto pods = snapshot.pods;
  std::erase_if(pods, [&](const Pod* pod) {
    return pod->nodeName.empty() || pod->isFinished() || pod->tiedToNode || snapshot.isOwn(*pod) ||
           contains(policy.ignoreNamespaces, pod->meta.ns);
  });
  if (resetGpus.empty() || policy.allPodsForReset || snapshot.report == nullptr) return pods;

  const NodeReportStatus& report = snapshot.report->status;
  const auto affected = resetWith(resetGpus, report.gpus);
  // The MPS daemon stops with the device plugin, and every one of its clients with it.
  const bool stopsMps = snapshot.node != nullptr && snapshot.node->usesMps();
  std::erase_if(pods, [&](const Pod* pod) {
    return survivesReset(*pod, report, affected) && !(stopsMps && pod->usesGpu);
  });
  return pods;
}

std::optional<Time> stuckAt(const Pod& pod) {
  return pod.graceEndsAt ? std::optional(*pod.graceEndsAt + 5min) : std::nullopt;
}

// Behind a network partition, a pod has not even been told to stop.
bool isStuck(const Situation& at, const Pod& pod) {
  if (!pod.terminating) return false;
  return at.node->isReady() ? at.now >= stuckAt(pod).value_or(Time::max()) : at.isDown();
}

const Pod* gpuHolder(const Snapshot& snapshot) {
  const auto found =
      std::ranges::find_if(snapshot.pods, [&](const Pod* pod) { return holdsGpu(snapshot, *pod); });
  return found == snapshot.pods.end() ? nullptr : *found;
}

const Pod* gpuJob(const Snapshot& snapshot) {
  const auto found = std::ranges::find_if(snapshot.pods, [&](const Pod* pod) {
    const bool staysEmpty = pod->slurmd && !pod->slurmd->isBusy && pod->slurmd->isDraining;
    return holdsGpu(snapshot, *pod) && !pod->tiedToNode && !staysEmpty;
  });
  return found == snapshot.pods.end() ? nullptr : *found;
}

}  // namespace farrier::decide
