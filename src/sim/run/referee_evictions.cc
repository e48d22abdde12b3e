// The referee's checks of evictions.

#include "sim/run/referee.h"

namespace farrier::sim {
namespace {

constexpr std::int64_t kMostEvictionsOfOnePod = 8;

}  // namespace

void Referee::checkEviction(const Pod& pod, std::string_view subresource) {
  if (!isWorkload(pod)) return;
  ++counts_["evictions"];
  const History& history = nodes_[pod.nodeName];
  const auto check = [&](bool ok, int rule, std::string_view how) {
    require(ok, rule, pod.nodeName, fmt::format("pod {} was {}", pod.meta.key(), how));
  };
  checkCostOf(pod);
  check(subresource == "eviction", 4, "deleted and not evicted");
  check(within(history.permittedAt, kMaxReadLag), 1, "evicted without permission");
  check(within(history.taintedAt, kMaxReadLag), 5, "evicted from a node that is not tainted");
  check(!contains(rules_.drain.ignoreNamespaces, pod.meta.ns), 4,
        "evicted from a namespace in ignoreNamespaces");
  check(within(noStormAt_, kMaxCacheLag), 7, "evicted while the breaker should have been tripped");
  // The simulation's windows are shut from one o'clock to two.
  const Duration time = cluster_.time.elapsed();
  const Remediation* repair = cluster_.state.openRemediation(pod.nodeName);
  const bool isDead = findBy(servers_, &Server::name, pod.nodeName)->hasKilled(pod);
  if (repair != nullptr && repair->status.step == Step::Queue && !pod.terminating) {
    ++counts_["jobs freed from a dead GPU with no repair slot"];
    check(isDead, 21, "evicted with no repair slot, although its GPUs work");
  }
  if (repair != nullptr && !pod.terminating) checkWorkEviction(pod, *repair);
  // A person may delete the Remediation while an eviction for it is on its way.
  const bool isForCloud =
      repair == nullptr ? within(history.workAt, kMaxReadLag)
                        : repair->status.work && repair->status.work->action == WorkAction::Notice;
  check(rules_.maintenanceWindows.empty() || isForCloud || isDead || time < 1h + kMaxCacheLag ||
            time > 2h - kMaxCacheLag,
        7, "evicted outside the maintenance windows");
  const Node* node = lookUp(cluster_.state.nodes, pod.nodeName);
  check(node == nullptr || node->taintedFor.empty() || node->autoscalerAnnotations.size() == 2, 9,
        "evicted from a node that an autoscaler may delete");
}

void Referee::checkCostOf(const Pod& evicted) {
  const std::string& name = evicted.nodeName;
  History& history = nodes_[name];
  const Remediation* repair = cluster_.state.openRemediation(name);
  const bool isPlanned = repair != nullptr && repair->status.work;
  if (evicted.usesGpu && !isPlanned && !within(history.defectiveAt, kMaxCacheLag))
    ++counts_["jobs evicted with no hardware defect"];
  if (repair == nullptr || evicted.terminating) return;
  const RemediationStatus& status = repair->status;
  if (evicted.meta.name.starts_with(kReturningPodPrefix)) {
    auto& [remediation, evictions] = history.returningPodEvictions;
    if (std::exchange(remediation, repair->meta.uid) != repair->meta.uid) evictions = 0;
    require(++evictions <= kMostEvictionsOfOnePod, 4, name,
            "a pod that keeps coming back was evicted again and again");
  }
  if (!evicted.usesGpu) return;
  if (status.step == Step::Test) ++counts_["late jobs evicted for a test"];
  if (isPlanned || status.step == Step::Queue) return;
  if (isOnlyForPort(*repair)) {
    // An agent that is down cannot say that the port is back.
    const Server& server = *findBy(servers_, &Server::name, name);
    require(!within(status.causes.front().since, kLongPortOutage - 1min) &&
                server.portDownAt() > Time{},
            14, name, "a job was evicted for a port that had only just gone down");
    return;
  }
  // A port that stays down may cause one eviction, even if the repair began for another fault that
  // has since gone.
  const Node* node = lookUp(cluster_.state.nodes, name);
  const auto faults = node == nullptr ? std::multimap<Time, std::string>() : faultsOn(*node);
  const auto isPortFault = [](const auto& fault) { return fault.second == "PortDown"; };
  if (!faults.empty() && std::ranges::all_of(faults, isPortFault)) return;
  if (status.person.pauses > 0 || status.person.extraRun) history.drains.clear();
  history.drains.emplace(repair->meta.uid, cluster_.time.now());
  // The repairs of an earlier machine do not count against a new one.
  const Time replacedAt = findBy(servers_, &Server::name, name)->replacedAt;
  const auto recent = std::ranges::count_if(history.drains, [&](const auto& drain) {
    return drain.second > replacedAt && within(drain.second, rules_.recovery.window - kMaxCacheLag);
  });
  require(
      recent <= rules_.recovery.maxRuns, 8, name,
      "its repairs evicted jobs more often than recoveryPolicy allows, and no person was asked");
}

}  // namespace farrier::sim
