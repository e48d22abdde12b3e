#pragma once

#include "controller/slurmrestd.h"
#include "controller/store.h"
#include "kube/work_queue.h"

namespace farrier::controller {

/// Keeps each of Soperator's workers drained in Slurm while Farrier keeps its Node out of service,
/// and shows its state on its pod. Soperator itself drains a worker only on the way to deleting
/// its Node.
class SoperatorReconciler {
 public:
  SoperatorReconciler(kube::Client& client, const kube::Dial& dial, const Store& store,
                      log::Complaints& complaints, const std::vector<SlurmCluster>& clusters);

  /// Call this when a node has changed.
  void note(const decide::Snapshot& snapshot);

 private:
  struct Turn;

  [[nodiscard]] Slurmrestd* slurmOf(const Pod& pod);
  /// Empty if the worker should take jobs.
  [[nodiscard]] std::string reasonToDrain(const std::string& node) const;
  io::Handle reconcile(const std::string& key, kube::WorkQueue::Done done);
  void act(Turn& turn, JsonView worker);
  void show(Turn& turn, const std::string& state, kube::WorkQueue::Outcome outcome);
  void giveUp(Turn& turn, const Error& error);

  kube::Client& client_;
  const Store& store_;
  log::Complaints& complaints_;
  /// By NAMESPACE/NAME.
  std::map<std::string, Slurmrestd> clusters_;
  /// For each worker, the uid of the pod that was found in service with no drain of Farrier's. A
  /// drain outlives its pod, whose successor may run on another Node.
  std::map<std::string, std::string> settled_;
  kube::WorkQueue queue_;
};

}  // namespace farrier::controller
