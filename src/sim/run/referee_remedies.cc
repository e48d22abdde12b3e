// The referee's checks of each reset, reboot and power cycle, just before it takes effect.

#include "sim/run/referee.h"

namespace farrier::sim {

void Referee::checkDrained(const Server& server, RemedyKind rung,
                           const std::vector<std::size_t>& gpus) {
  for (const Pod* pod : cluster_.state.podsOn(server.name)) {
    const bool killed =
        rung != RemedyKind::Reset || std::ranges::any_of(gpus, [&](std::size_t gpu) {
          return server.holders.at(gpu) == pod->meta.uid;
        });
    const bool left = !isWorkload(*pod) || contains(rules_.drain.ignoreNamespaces, pod->meta.ns);
    // Nothing can stop a pod that names its node, as it needs no binding.
    const bool slippedIn =
        pod->meta.name.starts_with(kReturningPodPrefix) && within(pod->meta.createdAt, kMaxReadLag);
    const bool cannotStop =
        pod->graceEndsAt && (!server.isUp() || !within(*pod->graceEndsAt, 4min) ||
                             within(nodes_[server.name].notReadyAt, kMaxReadLag));
    require(!killed || left || slippedIn || cannotStop || within(restoredAt_, kMaxCacheLag), 4,
            server.name, fmt::format("pod {} was killed", pod->meta.key()));
  }
  for (const std::size_t gpu : gpus) {
    require(rung != RemedyKind::Reset || server.holders.at(gpu) != Server::kStray, 4, server.name,
            "a GPU was reset while a process was using it");
  }
}

// The agent may already have made its last check for pods, so the remedy could kill this one.
void Referee::checkLateBinding(const Pod& pod) {
  const bool isLate =
      pod.meta.name.starts_with(kGangPodPrefix) || pod.meta.name.starts_with(kLatePodPrefix);
  const GpuNode* gpuNode = lookUp(cluster_.state.gpuNodes, pod.nodeName);
  require(!isLate || gpuNode == nullptr || gpuNode->spec.orders.empty(), 4, pod.nodeName,
          fmt::format("pod {} was bound after a remedy had been ordered", pod.meta.key()));
}

void Referee::checkAttempts(const std::string& node, Attempt attempt) {
  const GpuNode* gpuNode = lookUp(cluster_.state.gpuNodes, node);
  const Remediation* repair = cluster_.state.openRemediation(node);
  const Time releasedAt = gpuNode == nullptr ? Time{} : gpuNode->status.releasedAt.value_or(Time{});
  // The attempts on an earlier machine do not count against a new one.
  const Time replacedAt = findBy(servers_, &Server::name, node)->replacedAt;
  std::set<std::string> earlier;
  for (const Attempt& past : nodes_[node].attempts) {
    if (past.isExempt || attempt.isExempt || past.remediation == attempt.remediation ||
        past.time < replacedAt || past.time < releasedAt + kMaxCacheLag ||
        !within(past.time, rules_.recovery.window - kMaxCacheLag))
      continue;
    earlier.insert(past.remediation);
    require(past.rung != RemedyKind::Reset || attempt.rung != RemedyKind::Reset ||
                past.gpus != attempt.gpus,
            8, node, "a fault that came back got the same reset again");
  }
  const bool asked = repair == nullptr || repair->status.person.pauses > 0 ||
                     (gpuNode != nullptr &&
                      gpuNode->spec.retry == fmt::format("{}-{}", node, repair->spec.incident - 1));
  require(std::ssize(earlier) < rules_.recovery.maxRuns || asked, 8, node,
          "it had more repairs than its recoveryPolicy allows, and no person was asked");
  nodes_[node].attempts.push_back(std::move(attempt));
}

// etcd records every remedy, and an agent records its own. A remedy may be repeated only if every
// such record of it was lost.
void Referee::checkOnlyOnce(const Server& server, RemedyKind rung, const std::string& id) {
  const Time last = std::exchange(carriedOutAt_[id], cluster_.time.now());
  const bool isForgotten =
      restoredAt_ >= last && (rung == RemedyKind::PowerCycle || server.stateLostAt >= last);
  require(last == Time() || isForgotten, 5, server.name, "a remedy was carried out twice");
}

void Referee::onRemedy(const Server& server, RemedyKind rung,
                       const std::vector<std::size_t>& gpus) {
  for (Time* last : ongoing_) *last = cluster_.time.now();
  const std::string& name = server.name;
  const History& history = nodes_[name];
  cluster_.trace(fmt::format("{} gets the remedy {}", name, nameOf(rung)));
  ++counts_[fmt::format("remedies by {}", nameOf(rung))];

  const Remediation* repair = cluster_.state.openRemediation(name);
  std::string id = repair == nullptr ? "" : repair->meta.uid + "/power";
  if (rung == RemedyKind::PowerCycle) {
    require(repair == nullptr || repair->status.remedy.powerCycleSent, 5, name,
            "a power cycle was not stored first");
  } else {
    const auto orders = server.disk().value_or(AgentState()).orders;
    id = orders.empty() ? "" : orders.back().id;
    require(!id.empty(), 5, name, "an order was not on the agent's disk first");
    require(within(history.orderedAt, kMaxReadLag), 5, name,
            "an order was obeyed after it was withdrawn");
  }
  if (!id.empty()) checkOnlyOnce(server, rung, id);
  require(within(history.permittedAt, kMaxReadLag), 1, name,
          "a remedy was carried out without permission");
  require(within(history.taintedAt, kMaxReadLag), 5, name,
          "a remedy was carried out with no taint");

  const Node* node = lookUp(cluster_.state.nodes, name);
  const bool called = repair == nullptr || repair->status.remedy.owesRemedy ||
                      repair->status.work || within(history.notReadyAt, kMaxReadLag) ||
                      node == nullptr || !faultsOn(*node).empty() || hasFailedItsTests(name);
  require(
      called || within(history.conditionAt, kMaxReadLag) || within(server.faultyAt(), kMaxCacheLag),
      5, name, "a remedy was carried out for a fault that had gone");
  if (rung == RemedyKind::Reset && server.plugin() == Server::Plugin::Stopped)
    ++counts_["resets with the plugin stopped"];
  checkDrained(server, rung, gpus);
  checkAttempts(name, {cluster_.time.now(), id.substr(0, id.find('/')), rung, gpus,
                       repair != nullptr && repair->status.work});
}

}  // namespace farrier::sim
