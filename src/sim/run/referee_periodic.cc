// The referee's periodic checks, for things that should have happened by now.

#include "sim/run/referee.h"

namespace farrier::sim {
namespace {

/// Long enough for an outage, a crash and a failover in a row.
constexpr Duration kLongestLag = 8min;

}  // namespace

void Referee::checkPeriodically() {
  cluster_.time.post(5min, [this] { checkPeriodically(); });
  for (const auto& [name, repair] : cluster_.state.remediations) {
    const auto& deadline = repair.status.deadline;
    const bool wasFrozen = within(nodes_[repair.spec.nodeName].frozenAt, kMaxCacheLag);
    require(!deadline || within(*deadline, 4 * kMaxCacheLag) || wasFrozen, 10, repair.spec.nodeName,
            "its repair is long past its deadline: " + repair.status.reason.text);
  }
}

void Referee::countCosts() {
  cluster_.time.post(1min, [this] { countCosts(); });
  for (const Server& server : servers_) {
    History& history = nodes_[server.name];
    const bool hasDeadPort =
        server.port() == Server::Port::Down && !within(server.portFellAt(), kLongPortOutage / 2);
    if (server.isDefective() || hasDeadPort) history.defectiveAt = cluster_.time.now();
    checkNoticed(server);
    const Node* node = lookUp(cluster_.state.nodes, server.name);
    if (node != nullptr) checkLateJobs(*node);
    if (node == nullptr || !node->isTainted()) continue;
    ++counts_["node minutes out of service"];
    if (history.defectiveAt < history.taintBeganAt - kMaxCacheLag)
      ++counts_["node minutes out of service with no hardware defect"];
  }
}

void Referee::checkLateJobs(const Node& node) {
  const ClusterState& state = cluster_.state;
  const std::string& name = node.meta.name;
  const Remediation* repair = state.openRemediation(name);
  const auto isLate = [](const Pod* pod) {
    return pod->meta.name.starts_with(kGangPodPrefix) && !pod->terminating;
  };
  const bool isBlocked =
      repair != nullptr && repair->status.step == Step::Test && repair->status.remedy.treated &&
      repair->status.remedy.rung == RemedyKind::Reboot && repair->status.drain.lateArrivals == 0 &&
      mayAct(node) && state.policy()->mode == Mode::Auto && rules_.maintenanceWindows.empty() &&
      (state.fleet() == nullptr || state.fleet()->status.breakers.empty()) &&
      std::ranges::any_of(state.podsOn(name), isLate);
  if (!isBlocked) nodes_[name].testableAt = cluster_.time.now();
  require(within(nodes_[name].testableAt, kLongestLag), 4, name,
          "a job that came after the taint was left to block the test");
}

void Referee::checkNoticed(const Server& server) {
  History& history = nodes_[server.name];
  const NodeReport* report = lookUp(cluster_.state.reports, server.name);
  const GpuNode* gpuNode = lookUp(cluster_.state.gpuNodes, server.name);
  // A server that has just been delivered has had no time to notice anything.
  if (history.noticedAt == Time()) history.noticedAt = history.followedAt = cluster_.time.now();
  if (gpuNode != nullptr && !gpuNode->unknown.empty()) history.frozenAt = cluster_.time.now();
  const bool isWatched = server.isUp() && server.hasAgent() && report != nullptr &&
                         gpuNode != nullptr && gpuNode->unknown.empty();
  const bool isReported =
      isWatched && std::ranges::any_of(report->status.faults, &Fault::needsRepair);
  const bool wasReleased = history.dismissedAt > Time();
  const bool hasFault = wasReleased ? server.hasLoggedFaultSince(history.dismissedAt + 1min)
                                    : server.hasUntreatedFault();
  // Faults that a new server logged before its first agent started are only displayed. Its burn-in
  // decides whether it is faulty.
  const bool isHistory = isWatched &&
                         (server.entry != Server::Entry::Serving || server.isReplacement()) &&
                         std::ranges::any_of(report->status.faults, &Fault::historical);
  // The agent of a new machine has never seen a GPU that was missing from the start. The controller
  // knows how many there must be, and has to keep the node out.
  const Node* node = lookUp(cluster_.state.nodes, server.name);
  const bool isKeptOut = isWatched && server.isReplacement() &&
                         report->status.gpus.size() < Server::kGpus &&
                         (node == nullptr || node->isTainted() || gpuNode->status.isQuarantined());
  const bool isMisdated = isWatched && report->status.updatedAt > cluster_.time.now() + 1min;
  if (!isMisdated && (!isWatched || isReported || isHistory || isKeptOut || !hasFault ||
                      !report->status.blindSpots.empty()))
    history.noticedAt = cluster_.time.now();
  require(within(history.noticedAt, kLongestLag), wasReleased && !isMisdated ? 16 : 15, server.name,
          isMisdated ? "its report is dated by a clock that is wrong"
                     : "it has a fault, but its agent reports none");
  // After a restore of etcd, a controller that keeps its newer caches would miss every later
  // change.
  const bool isBehind = isReported && cluster_.state.nodes.contains(server.name) &&
                        gpuNode->status.reason.code.starts_with("NoFaults");
  if (!isBehind) history.followedAt = cluster_.time.now();
  require(within(history.followedAt, kLongestLag), 15, server.name,
          "its agent reports a fault, but its GpuNode says that it has none");
}

}  // namespace farrier::sim
