#pragma once

#include "base/text.h"
#include "decide/snapshot.h"
#include "model/power_budget.h"
#include "sandbox/link.h"

namespace farrier::sim {

inline constexpr const char* kOwnNamespace = "farrier-system";
/// Begins the name of a pod that comes back to its node whenever it is evicted.
inline constexpr const char* kReturningPodPrefix = "clinging";
/// These begin the names of pods that are bound in spite of a taint. A gang's pod has a GPU.
inline constexpr const char* kGangPodPrefix = "gang";
inline constexpr const char* kLatePodPrefix = "late";
inline constexpr std::string_view kControllerWriter = "controller";
inline constexpr Resource kDisruptionBudget{"policy/v1", "PodDisruptionBudget",
                                            "poddisruptionbudgets"};

template <class T>
using Objects = std::map<std::string, T>;

/// Null if there is none.
template <class T>
const T* lookUp(const Objects<T>& objects, const std::string& key) {
  const auto found = objects.find(key);
  return found == objects.end() ? nullptr : &found->second;
}

template <class T>
T parsed(const sandbox::ApiServer::ObjectPtr& object) {
  return fromJson<T>(object->document.root());
}

/// How far a cache may lag when the network is faulty.
inline constexpr Duration kMaxCacheLag = 5min;

/// The objects in the API server at this instant. Farrier's programs see them only with a delay.
struct ClusterState {
  Objects<Node> nodes;
  Objects<Pod> pods;
  Objects<FleetPolicy> policies;
  Objects<FleetState> fleets;
  Objects<NodeReport> reports;
  Objects<GpuNode> gpuNodes;
  Objects<Remediation> remediations;
  Objects<GpuTest> tests;
  Objects<FabricTest> fabricTests;
  Objects<PowerBudget> budgets;
  Objects<Maintenance> maintenances;

  void apply(const sandbox::ApiServer::Change& change);

  /// A simulation has one policy at most.
  [[nodiscard]] const FleetPolicy* policy() const {
    return policies.empty() ? nullptr : &policies.begin()->second;
  }
  [[nodiscard]] const FleetState* fleet() const { return lookUp(fleets, FleetState::kName); }
  [[nodiscard]] const Remediation* openRemediation(const std::string& node) const;
  [[nodiscard]] std::vector<const Pod*> podsOn(const std::string& node) const;
};

/// The clock, the network and the API server, which all parts of one simulation share.
class Cluster {
 public:
  using Tracer = std::function<void(std::string_view line)>;

  /// `tracer` may be empty.
  Cluster(std::uint64_t seed, Tracer tracer);

  void trace(std::string_view text) const;

  // Writes by anyone other than Farrier's programs. Network faults do not affect them.
  void create(const Resource& resource, const Meta& object, const Json& body);
  void patch(const Resource& resource, const Meta& object, const Json& changes);
  void patchStatus(const Resource& resource, const Meta& object, const Json& status);
  void remove(const Resource& resource, const Meta& object);
  /// Sets a node condition, with a new transition time if its status has changed.
  void setCondition(const std::string& node, const std::string& type, std::string_view status);
  void setTaint(const std::string& node, const std::string& key, bool present);

  sandbox::VirtualTime time;
  sandbox::NetworkFaults networkFaults;
  /// Whether the servers' GPUs show a power limit.
  bool hasPower = false;
  /// What the platform adds to each Node that registers, as a merge patch.
  std::string nodePatch = "{}";
  /// How far each node's clock is ahead. A node's conditions are dated by that clock.
  std::map<std::string, Duration> skews;
  ClusterState state;
  sandbox::ApiServer api;
  /// Each listener is called for every write, after `state` shows it. A listener must not write.
  std::vector<sandbox::ApiServer::OnChange> listeners;

 private:
  Tracer tracer_;
};

}  // namespace farrier::sim
