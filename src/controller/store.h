#pragma once

#include <tuple>

#include "controller/features.h"
#include "controller/packed.h"
#include "controller/queues.h"
#include "model/config_map.h"
#include "model/power_budget.h"

namespace farrier::controller {

template <class T>
struct Storage {
  using Type = T;
};
template <Numerous T>
struct Storage<T> {
  using Type = Packed<T>;
};
/// How the store keeps a kind.
template <class T>
using Stored = typename Storage<T>::Type;

/// One node's snapshot, with the unpacked objects that it points to. Its other pointers last until
/// the loop's next turn.
struct NodeObjects {
  decide::Snapshot snapshot;
  std::unique_ptr<Node> node;
  std::unique_ptr<NodeReport> report;
  std::unique_ptr<GpuNode> gpuNode;
  std::vector<Pod> pods;
  std::vector<Remediation> remediations;
};

/// The controller's caches, and each node's objects among them.
class Store {
 public:
  struct Listener {
    std::function<void(const std::string& node)> onNodeChanged;
    /// Called when a policy, a budget or the FleetState's spec changes, and once when every kind
    /// has been listed.
    io::Task onAllChanged;
    /// Called when GPU work begins to wait for a node, or changes as it waits.
    io::Task onDemand;
    /// Called when the number of performance pods that wait for a node changes.
    io::Task onPerformanceDemand;
    std::function<void(const std::string& name)> onMaintenanceChanged;
    /// Called when a pod with GPUs finishes, or is deleted before it has finished. It may be empty.
    std::function<void(const Pod& pod)> onGpuPodEnded;
    /// These two may be empty as well. A job goes by the name of its JobRecord.
    std::function<void(const std::string& name)> onFabricTestChanged;
    std::function<void(const std::string& name)> onJobChanged;
  };

  Store(kube::Client& client, log::Complaints& complaints, std::string ownNamespace,
        Features features, Listener listener);

  [[nodiscard]] bool synced() const { return synced_; }
  /// The policies, with the mappings from their ConfigMaps added and disabled features turned off.
  [[nodiscard]] const std::map<std::string, FleetPolicy>& policies() const { return policies_; }
  [[nodiscard]] const FleetState* fleet() const {
    return cache<FleetState>().find(FleetState::kName);
  }
  [[nodiscard]] const decide::PendingGpuJobs& pendingWork() const { return pendingWork_; }
  [[nodiscard]] std::int64_t waitingPerformancePods() const { return waitingPerformancePods_; }
  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] bool hasPodTemplate(const std::string& name) const;
  /// Every node that any object names.
  [[nodiscard]] std::set<std::string> nodeNames() const;
  [[nodiscard]] NodeObjects objectsOf(const std::string& node) const;
  /// The pods of each job, by the name of its JobRecord.
  [[nodiscard]] const auto& jobs() const { return jobs_; }
  /// The names of the JobRecords with an open stall.
  [[nodiscard]] const std::set<std::string>& stalledJobs() const { return stalledJobs_; }
  /// Sets the `suspicion` of every node's snapshot.
  void setSuspects(std::map<std::string, decide::Suspicion> suspects);
  /// Null if there is none.
  template <Numerous T>
  [[nodiscard]] std::unique_ptr<T> unpack(const std::string& key) const {
    const Packed<T>* packed = cache<T>().find(key);
    return packed == nullptr ? nullptr : std::make_unique<T>(packed->unpack());
  }

  /// Reads the objects that a decision about the node depends on directly from the API server, and
  /// puts them in the caches.
  io::Handle refresh(const std::string& node, std::function<void(kube::ApiResult<>)> done);

  template <class T>
  kube::Cache<Stored<T>>& cache() {
    return *std::get<CacheOf<T>>(caches_);
  }
  template <class T>
  [[nodiscard]] const kube::Cache<Stored<T>>& cache() const {
    return *std::get<CacheOf<T>>(caches_);
  }

 private:
  template <class T>
  using CacheOf = std::unique_ptr<kube::Cache<Stored<T>>>;
  /// One kind's objects in their cache, by node or by job.
  template <class T>
  using Index = std::map<std::string, std::vector<const T*>>;
  struct Refresh;

  template <class T>
  void open(typename kube::Cache<Stored<T>>::OnChange onChange, const std::string& ns = {});
  template <class T>
  void reread(Refresh& refresh, const std::string& fieldSelector, std::set<std::string> expected);
  template <class T>
  void refile(Index<T>& index, const T* object, const std::string& from, const std::string& to);
  void onRemediation(const Packed<Remediation>* before, const Packed<Remediation>* after);
  [[nodiscard]] Pod unpackPod(const Packed<Pod>* packed) const;
  void changed(const std::string& node) const;
  void noteDemand(const std::string& name, std::vector<Demand> demands);
  void onPod(const Packed<Pod>* packedBefore, const Packed<Pod>* packedAfter);
  void onTest(const GpuTest* before, const GpuTest* after);
  void onMaintenance(const Maintenance* before, const Maintenance* after);
  void onFabricTest(const FabricTest* before, const FabricTest* after);
  void onJobRecord(const Packed<JobRecord>* before, const Packed<JobRecord>* after);
  void refileInJobs(const Packed<Pod>* pod, const std::string& from, const std::string& to);
  void checkSynced();
  void resolvePolicies();

  kube::Client& client_;
  log::Complaints& complaints_;
  std::string ownNamespace_;
  Features features_;
  Listener listener_;
  bool synced_ = false;
  std::map<std::string, FleetPolicy> policies_;
  Index<Packed<Remediation>> remediations_;
  Index<GpuTest> tests_;
  Index<Packed<Pod>> pods_;
  /// The Maintenances in which each node has a turn.
  Index<Maintenance> turns_;
  Index<FabricTest> fabricTests_;
  Index<Packed<Pod>> jobs_;
  std::set<std::string> stalledJobs_;
  std::map<std::string, decide::Suspicion> suspects_;
  decide::PendingGpuJobs pendingWork_;
  std::int64_t waitingPerformancePods_ = 0;
  /// Created when a policy first enables idle checks.
  std::optional<Queues> queues_;
  template <class... T>
  using Caches = std::tuple<CacheOf<T>...>;
  /// The ConfigMap cache is null if remediation is disabled. The DaemonSet cache is null if no
  /// enabled feature changes nodes. The PodTemplate cache is null if maintenance is disabled.
  Caches<FleetPolicy, FleetState, PowerBudget, ConfigMap, Node, NodeReport, GpuNode, Remediation,
         GpuTest, Pod, DaemonSet, Maintenance, PodTemplate, ReportMonth, FabricTest, JobRecord>
      caches_;
};

}  // namespace farrier::controller
