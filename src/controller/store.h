#pragma once

#include <tuple>

#include "controller/queues.h"
#include "model/config_map.h"
#include "model/power_budget.h"

namespace farrier::controller {

/// The controller's caches, and each node's objects among them.
class Store {
 public:
  struct Listener {
    std::function<void(const std::string& node)> onNodeChanged;
    /// When a policy, a budget or a person's word on the fleet changes, and first when every kind
    /// has been listed.
    io::Task onAllChanged;
    /// When GPU work begins to wait for a node, or changes as it waits.
    io::Task onDemand;
    /// When the number of performance pods that wait for a node changes.
    io::Task onPerformanceDemand;
  };

  Store(kube::Client& client, log::Complaints& complaints, std::string ownNamespace,
        Listener listener);

  [[nodiscard]] bool synced() const { return synced_; }
  /// With the mappings of their ConfigMaps.
  [[nodiscard]] const std::map<std::string, FleetPolicy>& policies() const { return policies_; }
  [[nodiscard]] const FleetState* fleet() const {
    return cache<FleetState>().find(FleetState::kName);
  }
  [[nodiscard]] const decide::Waitlist& waitlist() const { return waitlist_; }
  [[nodiscard]] std::int64_t waitingPerformancePods() const { return waitingPerformancePods_; }
  /// Every node that any object names.
  [[nodiscard]] std::set<std::string> nodeNames() const;
  /// Its pointers last until the loop's next turn.
  [[nodiscard]] decide::Snapshot snapshot(const std::string& node) const;

  /// Reads what a decision about the node rests on straight from the server, into the caches.
  io::Handle refresh(const std::string& node, std::function<void(kube::ApiResult<>)> done);

  template <class T>
  kube::Cache<T>& cache() {
    return *std::get<std::unique_ptr<kube::Cache<T>>>(caches_);
  }
  template <class T>
  [[nodiscard]] const kube::Cache<T>& cache() const {
    return *std::get<std::unique_ptr<kube::Cache<T>>>(caches_);
  }

 private:
  /// The keys of one kind's objects, by node.
  using Index = std::map<std::string, std::set<std::string>>;
  struct Refresh;

  template <class T>
  void open(log::Complaints& complaints, typename kube::Cache<T>::OnChange onChange,
            const std::string& ns = {});
  template <class T>
  std::vector<const T*> lookUp(const Index& index, const std::string& node) const;
  template <class T>
  void reread(Refresh& refresh, const std::string& fieldSelector, std::set<std::string> expected);
  template <class T>
  void refile(Index& index, const T* before, const T* after);
  void changed(const std::string& node) const;
  void noteDemand(const std::string& name, std::vector<Demand> demands);
  void onPod(const Pod* before, const Pod* after);
  void onTest(const GpuTest* before, const GpuTest* after);
  void addPartners(decide::Snapshot& snapshot, const Intake& intake) const;
  void checkSynced();
  void resolvePolicies();

  kube::Client& client_;
  log::Complaints& complaints_;
  std::string ownNamespace_;
  Listener listener_;
  bool synced_ = false;
  std::map<std::string, FleetPolicy> policies_;
  Index remediations_;
  Index tests_;
  Index pods_;
  decide::Waitlist waitlist_;
  std::int64_t waitingPerformancePods_ = 0;
  /// From when a policy first asks for idle checks.
  std::optional<Queues> queues_;
  template <class... T>
  using Caches = std::tuple<std::unique_ptr<kube::Cache<T>>...>;
  Caches<FleetPolicy, FleetState, PowerBudget, ConfigMap, Node, NodeReport, GpuNode, Remediation,
         GpuTest, Pod>
      caches_;
};

}  // namespace farrier::controller
