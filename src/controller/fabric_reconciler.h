#pragma once

#include "controller/executor.h"
#include "kube/work_queue.h"

namespace farrier::controller {

/// Takes each FabricTest through its rounds, and creates the GpuTests that the nodes then run.
class FabricReconciler {
 public:
  struct Hooks {
    std::function<void(const Meta& test, const decide::Notice&)> announce;
    std::function<kube::WorkQueue::Outcome(const kube::ApiError&)> failed;
  };

  FabricReconciler(io::Loop& loop, const Store& store, Executor& executor, Hooks hooks);

  void add(const std::string& name) { queue_.add(name); }
  /// Call this when a node has changed.
  void note(const decide::Snapshot& snapshot);

 private:
  io::Handle reconcile(const std::string& name, kube::WorkQueue::Done done);
  void createNext(const kube::WorkQueue::Done& done);

  io::Loop& loop_;
  const Store& store_;
  Executor& executor_;
  Hooks hooks_;
  kube::WorkQueue queue_;
  /// The GpuTests that the test in hand still lacks.
  std::vector<GpuTest> missing_;
  io::Handle creating_;
};

}  // namespace farrier::controller
