#include "sim/run/check_referee.h"

#include "model/demand.h"

namespace farrier::sim {
namespace {

/// Rule 11 lets an idle check delay a job by a few seconds. This simulation's scheduler and kubelet
/// use two of them.
constexpr Duration kLongestWait = 4s;

}  // namespace

CheckReferee::CheckReferee(Cluster& cluster, const std::deque<Server>& servers, Referee& referee)
    : cluster_(cluster), servers_(servers), referee_(referee) {
  cluster.listeners.emplace_back(std::bind_front(&CheckReferee::onWrite, this));
  checkPeriodically();
}

void CheckReferee::onTestEnded(const Server& server, const GpuTestSpec& test, bool passed) {
  History& history = nodes_[server.name];
  if (test.purpose == TestPurpose::BurnIn) {
    history.burntInAt = passed ? std::optional(server.swaps) : std::nullopt;
    referee_.count("burn-ins");
  }
  if (test.purpose == TestPurpose::IdleCheck) {
    history.failedChecks += passed ? 0 : 1;
    referee_.count("idle checks run to their end");
  }
}

void CheckReferee::onOutage(Duration length) {
  stableFrom_ = std::max(stableFrom_, cluster_.time.now() + length + 2min);
}

void CheckReferee::onWrite(const sandbox::ApiServer::Change& change, std::string_view writer,
                           std::string_view /*subresource*/) {
  const FleetPolicy* policy = cluster_.state.policy();
  if (change.plural == "fleetpolicies" && policy != nullptr && policy->problems.empty())
    policy_ = *policy;
  if (!policy_.intake.enable) return;
  const bool byController = writer == kControllerWriter && change.after;
  if (change.plural == "pods") {
    if (byController && !change.before)
      checkNewCheck(parsed<Pod>(change.after), change.after->document.root());
    followPods();
  } else if (byController && change.plural == "nodes") {
    checkTaint(parsed<Node>(change.before), parsed<Node>(change.after));
  } else if (byController && change.plural == "gpunodes" && change.before) {
    checkGpuNode(parsed<GpuNode>(change.before).status, parsed<GpuNode>(change.after));
  } else if (byController && change.plural == "fabrictests" && change.before) {
    checkFabricTest(parsed<FabricTest>(change.before).status, parsed<FabricTest>(change.after));
  }
}

void CheckReferee::followPods() {
  const ClusterState& state = cluster_.state;
  const Time now = cluster_.time.now();
  std::set<std::string> blocking;
  for (const auto& [key, pod] : state.pods) {
    if (pod.nodeName.empty() || pod.isFinished()) continue;
    if (pod.usesGpu && !pod.test) nodes_[pod.nodeName].busyAt = now;
    const Server* server = findBy(servers_, &Server::name, pod.nodeName);
    const Node* node = lookUp(state.nodes, pod.nodeName);
    if (!isIdleCheck(pod) || node == nullptr || !node->taints.empty() || !server->isUp()) continue;
    const auto wantsIt = [&](const auto& entry) {
      const Pod& job = entry.second;
      return !job.test && job.demand &&
             job.demand->gpus.contains(std::string(server->vendor.resource));
    };
    if (std::ranges::any_of(state.pods, wantsIt)) blocking.insert(pod.nodeName);
  }
  for (auto& [name, history] : nodes_) {
    const Time from = history.blockingFrom.value_or(now);
    const bool isStable = cluster_.networkFaults.slow == 0 && from > stableFrom_;
    referee_.require(now - from <= (isStable ? kLongestWait : kMaxCacheLag), 11, name,
                     fmt::format("a job waited {} on an idle check", formatDuration(now - from)));
    if (history.blockingFrom && !blocking.contains(name))
      referee_.count("idle checks in a job's way");
    history.blockingFrom = blocking.contains(name) ? std::optional(from) : std::nullopt;
  }
}

void CheckReferee::checkNewCheck(const Pod& pod, JsonView json) {
  const auto purpose = json["metadata"]["labels"][kPurposeLabel].text();
  if (purpose == "IdleCheck" || purpose == "Fabric") idlePods_.insert(pod.meta.uid);
  if (purpose != "IdleCheck") return;
  const std::string& name = pod.home();
  const History& history = nodes_[name];
  const Time now = cluster_.time.now();
  referee_.require(json["spec"]["priorityClassName"].exists(), 11, name,
                   "an idle check's pod has no priority class");
  // A job may arrive just before the check starts. The check is then stopped for it.
  const Duration idle = now - history.busyAt;
  const bool jobIsNew = std::ranges::any_of(cluster_.state.podsOn(name), &Pod::usesGpu);
  referee_.require(
      jobIsNew || idle + 2min >= policy_.idleChecks.idleFor || cluster_.networkFaults.slow > 0, 11,
      name, "an idle check began before idleFor had passed");
  referee_.require(now - history.strayFrom.value_or(now) < 2 * kMaxCacheLag, 11, name,
                   "an idle check began on a GPU that a process is using");
}

void CheckReferee::checkTaint(const Node& before, const Node& after) {
  const std::string& name = after.meta.name;
  const Server& server = *findBy(servers_, &Server::name, name);
  const bool was = before.hasTaint(kIntakeTaintKey);
  if (was == after.hasTaint(kIntakeTaintKey)) return;
  if (!was)
    return referee_.require(server.entry != Server::Entry::Serving || server.isReplacement(), 3,
                            name, "a node that was in service was put into intake");

  const Intake intake = cluster_.state.gpuNodes.at(name).status.intake.value_or(Intake());
  const bool relabelled = after.label("node-role") == "production";
  referee_.require(relabelled != intake.waived, 6, name,
                   "its node-role label does not match the result of its intake");
  if (intake.waived) return referee_.count("intakes waived");
  referee_.count("releases from intake");
  referee_.require(nodes_[name].burntInAt == server.swaps, 6, name,
                   "it was released with a GPU that has not passed a burn-in");
  referee_.require(!server.lacksNic, 6, name, "it was released without one of its NICs");
  referee_.require(!server.hasBadRail || !intake.fabricNote.empty(), 6, name,
                   "it was released with a bad rail, and its status has no note about the fabric");
  referee_.require(!before.isTainted(), 6, name, "it was released in the middle of a repair");
}

void CheckReferee::checkGpuNode(const GpuNodeStatus& before, const GpuNode& after) {
  const std::string& name = after.meta.name;
  const History& history = nodes_[name];
  const auto failures = after.status.intake.value_or(Intake()).failures;
  if (!failures.empty() && failures != before.intake.value_or(Intake()).failures) {
    referee_.count("intake failures at " + std::string(nameOf(failures.back().step)));
    referee_.require(failures.back().cause != "Rail" || history.couldFailFabric, 3, name,
                     "the good end of a slow rail was blamed");
  }
  const auto failure = after.status.idleCheck.value_or(IdleCheck()).failure;
  if (failure && failure != before.idleCheck.value_or(IdleCheck()).failure) {
    referee_.count("confirmed failures of idle checks");
    referee_.require(failure->interconnect ? history.couldFailFabric : history.failedChecks >= 2, 3,
                     name, "a failure was not confirmed by a second check");
  }

  std::int64_t burning = 0;
  std::int64_t checking = 0;
  for (const auto& [other, gpuNode] : cluster_.state.gpuNodes) {
    if (!cluster_.state.nodes.contains(other)) continue;
    const Intake* intake = gpuNode.status.openIntake();
    if (intake != nullptr && intake->step == IntakeStep::BurnIn && !intake->halted) ++burning;
    if (const auto& check = gpuNode.status.idleCheck; check && check->step == CheckStep::Running)
      ++checking;
  }
  // A burn-in that resumes is counted again until the controller has read its finished test.
  const auto isBurning = [](const GpuNodeStatus& status) {
    return status.intake && status.intake->step == IntakeStep::BurnIn;
  };
  referee_.require(
      burning <= policy_.intake.maxConcurrent || isBurning(before) || !isBurning(after.status), 7,
      name, "too many burn-ins run at once");
  const auto isChecking = [](const GpuNodeStatus& status) {
    return status.idleCheck && status.idleCheck->step == CheckStep::Running;
  };
  referee_.require(checking <= policy_.idleChecks.maxConcurrent || isChecking(before) ||
                       !isChecking(after.status),
                   7, name, "too many idle checks run at once");
}

void CheckReferee::checkFabricTest(const FabricTestStatus& before, const FabricTest& after) {
  for (const FabricMember& member : after.status.members) {
    const Server* server = findBy(servers_, &Server::name, member.name);
    nodes_[member.name].couldFailFabric |=
        server->hasBadRail || (server->computesWrongly && after.spec.isCollective());
  }
  // A person who names a partner vouches for its rails.
  const auto hasBadRail = [&](const std::string& node) {
    return findBy(servers_, &Server::name, node)->hasBadRail;
  };
  if (std::ranges::any_of(after.spec.provenNodes, hasBadRail)) {
    for (const std::string& node : after.spec.nodeNames) nodes_[node].couldFailFabric = true;
  }
  if (after.status.verdict && !before.verdict) {
    referee_.count(fmt::format("FabricTests with {}", nameOf(after.spec.recipe)));
    for (const FabricFinding& finding : after.status.findings) {
      referee_.count(fmt::format("fabric findings of the kind {}", nameOf(finding.culprit)));
      if (finding.blamesNode())
        referee_.require(nodes_[finding.nodes.front()].couldFailFabric, 3, finding.nodes.front(),
                         "a FabricTest blamed a good node");
    }
  }
  std::set<std::string> busy;
  for (const auto& [name, test] : cluster_.state.fabricTests) {
    for (const Trial& trial : test.status.trials) {
      for (const std::string& node : trial.nodes)
        referee_.require(trial.endedAt || busy.insert(node).second, 7, node,
                         "a node is in two fabric tests at once");
    }
  }
}

void CheckReferee::checkPeriodically() {
  cluster_.time.post(1min, [this] { checkPeriodically(); });
  const Time now = cluster_.time.now();
  for (const Server& server : servers_) {
    History& history = nodes_[server.name];
    const bool hasStray = contains(server.holders, Server::kStray);
    history.strayFrom = hasStray ? std::optional(history.strayFrom.value_or(now)) : std::nullopt;
    if (std::ranges::any_of(cluster_.state.podsOn(server.name),
                            [](const Pod* pod) { return pod->usesGpu && !pod->test; }))
      history.busyAt = now;
    const GpuNode* gpuNode = lookUp(cluster_.state.gpuNodes, server.name);
    const Intake* intake = gpuNode == nullptr ? nullptr : gpuNode->status.openIntake();
    // In the fabric step, the deadline only limits the wait for a partner that has not arrived yet.
    const Duration slack =
        intake != nullptr && intake->step == IntakeStep::Fabric ? 3h : 4 * kMaxCacheLag;
    if (intake != nullptr && now - intake->deadline.value_or(now) > slack)
      referee_.require(false, 10, server.name,
                       "its intake is long past its deadline: " + intake->reason.text);
  }
}

}  // namespace farrier::sim
