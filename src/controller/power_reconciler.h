#pragma once

#include "controller/executor.h"
#include "controller/power_feed.h"
#include "decide/limits/power_allocator.h"
#include "kube/work_queue.h"

namespace farrier::controller {

/// The GPU models of the built-in catalog.
const GpuModels& gpuModels();

/// Updates the fleet's power plan from the Store and from Prometheus, and writes the budgets'
/// statuses from the plan. Each node's power order is written in that node's own turn.
class PowerReconciler {
 public:
  struct Listener {
    std::function<void(const std::string& node)> wake;
    std::function<void(const Meta& budget, const decide::Notice&)> announce;
    std::function<kube::WorkQueue::Outcome(const kube::ApiError&)> failed;
  };

  PowerReconciler(PowerFeed::Access access, const Store& store, Executor& executor,
                  decide::PowerAllocator& allocator, Listener listener);

  /// Passes the node's current state to the allocator, and returns its entry for the snapshot.
  const decide::NodePowerState* note(const decide::Snapshot& snapshot);
  /// Call this after the policies change, and before `note` is called again for the nodes.
  void followPolicies();
  void planSoon();

 private:
  void plan();
  io::Handle writeBudget(const std::string& name, kube::WorkQueue::Done done);

  io::Loop& loop_;
  PowerFeed::Access access_;
  const Store& store_;
  Executor& executor_;
  decide::PowerAllocator& allocator_;
  Listener listener_;
  /// By policy.
  std::map<std::string, PowerFeed> feeds_;
  kube::WorkQueue budgets_;
  io::Handle planning_;
  io::Handle nextTurn_;
};

}  // namespace farrier::controller
