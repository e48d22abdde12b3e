// The referee's checks of planned work, of dead nodes, and of requests to the platform.

#include "sim/run/referee.h"

namespace farrier::sim {
namespace {

bool hasNotice(const Node& node) {
  return node.labels.contains("cloud.google.com/scheduled-maintenance-time") ||
         node.labels.contains("cloud.google.com/active-node-maintenance") ||
         node.hasTaint("cloud.google.com/impending-node-termination") ||
         node.labels.contains("oci.oraclecloud.com/host.maintenance.state") ||
         node.isTrue("VMEventScheduled") || node.isTrue("NebiusMaintenanceScheduled");
}

bool isForMaintenanceOnly(const RemediationStatus& status) {
  return status.causes.empty() && status.work && !status.work->maintenance.empty();
}

bool isInWork(const RemediationStatus& status) {
  constexpr std::array kBefore{Step::Detect, Step::Approval, Step::Queue, Step::Release};
  return status.isOpen() &&
         (!contains(kBefore, status.step) || (status.work && status.work->hasBegun()));
}

}  // namespace

void Referee::onCutOff(const Server& server, bool isCutOff) {
  const Node* node = lookUp(cluster_.state.nodes, server.name);
  const bool wasReady = node != nullptr && node->isReady();
  nodes_[server.name].cutOffAt =
      isCutOff && wasReady ? std::optional(cluster_.time.now()) : std::nullopt;
}

// One node alone behind a partition cannot be told from a dead one.
bool Referee::isBehindPartition(const std::string& name) const {
  const auto showsIt = [this](const auto& entry) {
    const Node* node = lookUp(cluster_.state.nodes, entry.first);
    const auto& cutOffAt = entry.second.cutOffAt;
    return cutOffAt && !within(*cutOffAt, 1min) && node != nullptr && !node->terminating &&
           node->meta.createdAt < *cutOffAt;
  };
  return showsIt(*nodes_.find(name)) && std::ranges::count_if(nodes_, showsIt) > 1;
}

void Referee::observeWork() {
  for (const auto& [name, node] : cluster_.state.nodes) {
    if (hasNotice(node)) ongoing_.push_back(&nodes_[name].workAt);
    if (!node.isReady()) ongoing_.push_back(&nodes_[name].notReadyAt);
  }
  for (const auto& [name, maintenance] : cluster_.state.maintenances) {
    if (maintenance.paused || maintenance.cancelled) continue;
    ongoing_.push_back(&rolls_[maintenance.meta.uid].runningAt);
    for (const MaintenanceTurn& turn : maintenance.status.turns) {
      ongoing_.push_back(&nodes_[turn.node].workAt);
      if (turn.mayDrain) ongoing_.push_back(&nodes_[turn.node].mayDrainAt);
    }
  }
}

void Referee::checkWorkEviction(const Pod& pod, const Remediation& repair) {
  const std::string& name = pod.nodeName;
  const PlannedWork work = repair.status.work.value_or(PlannedWork());
  // A job that is bound in spite of the taint is evicted for the test, or for the rest of the work.
  if (!isForMaintenanceOnly(repair.status) || !repair.status.isUntouched()) return;
  // A node that has failed its test is drained for that, whatever has become of the Maintenance.
  if (repair.status.remedy.needsReplacement) return;
  Roll& roll = rolls_[work.id];
  require(within(roll.runningAt, kMaxReadLag), 19, name,
          "a pod was evicted for a Maintenance that was paused or cancelled");
  const Maintenance* maintenance = lookUp(cluster_.state.maintenances, work.maintenance);
  if (maintenance == nullptr) return;
  require(within(nodes_[name].mayDrainAt, kMaxReadLag), 19, name,
          "a pod was evicted before the node's turn");
  if (!pod.usesGpu) return;
  ++counts_["jobs evicted for a Maintenance"];
  // A controller's clock may be a few seconds ahead.
  const MaintenanceTurn* turn = findBy(maintenance->status.turns, &MaintenanceTurn::node, name);
  const Time earliest =
      std::max(maintenance->meta.createdAt + maintenance->letJobsFinish.value_or(0s),
               turn == nullptr ? Time() : turn->evictFrom);
  require(cluster_.time.now() + 10s >= earliest, 19, name,
          "a job was evicted before letJobsFinish had passed");
  const Time first = roll.interrupted.try_emplace(pod.job, cluster_.time.now()).first->second;
  require(pod.meta.createdAt <= first + 10s, 19, name, "a Maintenance interrupted a job twice");
}

void Referee::checkWorkLimits(const Remediation& repair, const Maintenance& maintenance) {
  const std::string& name = repair.spec.nodeName;
  const auto working = std::ranges::count_if(cluster_.state.remediations, [&](const auto& entry) {
    const RemediationStatus& status = entry.second.status;
    // A write whose reply was lost can leave a node at this step with no turn. It then evicts
    // nothing.
    const bool isEvicting =
        status.step == Step::Drain && findBy(maintenance.status.turns, &MaintenanceTurn::node,
                                             entry.second.spec.nodeName) != nullptr;
    return isForMaintenanceOnly(status) && status.work->id == maintenance.meta.uid &&
           isInWork(status) &&
           (status.work->hasBegun() || isEvicting || status.remedy.rung != RemedyKind::None);
  });
  const std::int64_t limit = maintenance.maxUnavailable.amount;
  require(working <= limit, 19, name,
          "its Maintenance worked on more nodes than maxUnavailable allows");
  // With room for several nodes, one may have been let through just before another failed.
  const Duration lag = limit == 1 ? Duration() : kMaxCacheLag;
  const auto failed = std::ranges::count_if(rolls_[maintenance.meta.uid].failures,
                                            [&](Time time) { return !within(time, lag); });
  require(failed < maintenance.maxFailures, 19, name,
          "its Maintenance went on after too many nodes had failed");
}

void Referee::checkWork(const RemediationStatus& before, const Remediation& after) {
  const RemediationStatus& status = after.status;
  if (!status.work) return;
  const PlannedWork& work = *status.work;
  const std::string& name = after.spec.nodeName;
  History& history = nodes_[name];
  constexpr std::array kWork{Step::Run, Step::Notice, Step::Person};
  if (contains(kWork, status.step)) history.workedOnAt = cluster_.time.now();
  if (status.step == Step::Release && status.causes.empty() &&
      history.workedOnAt < history.taintBeganAt)
    history.needlessReleaseAt = cluster_.time.now();
  if (work.hasBegun() && !(before.work && before.work->hasBegun())) {
    ++counts_[fmt::format("planned work by {}", nameOf(work.action))];
    require(rolls_[work.id].worked.insert(name).second || work.maintenance.empty(), 19, name,
            "a Maintenance did its work on the node twice");
  }
  if (before.isOpen() && status.phase == RepairPhase::Failed && work.hasBegun())
    rolls_[work.id].failures.push_back(cluster_.time.now());
  const Maintenance* maintenance = lookUp(cluster_.state.maintenances, work.maintenance);
  if (maintenance != nullptr && isForMaintenanceOnly(status) && status.isUntouched() &&
      before.step == Step::Queue && status.step == Step::Drain)
    checkWorkLimits(after, *maintenance);
}

void Referee::checkOrder(const RemediationStatus& before, const Remediation& after) {
  const RemediationStatus& status = after.status;
  const std::string& name = after.spec.nodeName;
  const bool replaces =
      status.remedy.replacement() != nullptr && before.remedy.replacement() == nullptr;
  const bool cycles = status.remedy.powerCycleSent && !before.remedy.powerCycleSent;
  const bool isAskedFor = status.work && status.work->action == WorkAction::Replace;
  if (replaces && !isAskedFor) {
    require(!isBehindPartition(name), 20, name, "it was replaced behind a network partition");
    require(!status.causes.empty() || status.remedy.owesRemedy, 18, name,
            "it was replaced with no fault");
  }
  if (cycles && (status.remedy.tried.empty() || !status.remedy.owesRemedy) && !isAskedFor)
    require(!isBehindPartition(name), 20, name, "it was power-cycled for a network partition");
  if ((replaces || cycles) && findBy(status.causes, &Cause::code, "NotReady") != nullptr)
    ++counts_["remedies for a dead node"];
}

void Referee::checkRequest(const std::string& name, RemedyKind rung) {
  ++counts_[fmt::format("requests to the platform for a {}",
                        rung == RemedyKind::Replace ? "replacement" : "reboot")];
  cluster_.trace(fmt::format("the platform is asked for a {} of {}", nameOf(rung), name));
  const Remediation* repair = cluster_.state.openRemediation(name);
  const History& history = nodes_[name];
  require(within(history.permittedAt, kMaxReadLag), 1, name,
          "the platform was asked without permission");
  require(within(history.taintedAt, kMaxReadLag), 5, name, "the platform was asked with no taint");
  checkDrained(*findBy(servers_, &Server::name, name), rung, {});
  // A person may delete the Remediation while its request is on its way.
  if (repair == nullptr) return;
  const auto& request = repair->status.remedy.request;
  require(request && request->orderedAt, 18, name,
          "a request to the platform was not stored first");
  nodes_[name].attempts.push_back(
      {cluster_.time.now(), repair->meta.uid, rung, {}, repair->status.work.has_value()});
  if (rung != RemedyKind::Replace) return;
  require(replacements_.try_emplace(repair->meta.uid, cluster_.time.now()).second, 18, name,
          "its replacement was asked for twice");
  const auto today = std::ranges::count_if(
      replacements_, [this](const auto& entry) { return within(entry.second, 23h); });
  const FleetPolicy* policy = cluster_.state.policy();
  const auto& allowed = (policy == nullptr ? rules_ : policy->remediation).replace;
  require(allowed && (today <= allowed->maxPerDay || hasLostGpuNodes_), 18, name,
          "more nodes were replaced than maxPerDay allows");
}

void Referee::checkRequests(const sandbox::ApiServer::Change& change) {
  if (change.plural == "machinedeletionremediations" && !change.before)
    return checkRequest(change.after->document["metadata"]["name"].string(), RemedyKind::Replace);
  if (change.plural != "nodes") return;
  const auto before = parsed<Node>(change.before);
  const std::string& name = before.meta.name;
  require(change.after != nullptr, 18, name, "a Node was deleted that no platform would replace");
  if (!change.after) return;
  const auto after = parsed<Node>(change.after);
  checkOutOfService(before, after);
  if ((after.terminating && !before.terminating) ||
      (after.isTrue("FarrierReplaceNode") && !before.isTrue("FarrierReplaceNode")))
    return checkRequest(name, RemedyKind::Replace);
  for (const auto& [key, value] : after.labels) {
    if (before.label(key) == value) continue;
    if (key.ends_with("reboot") || value == "UnschedulablePendingReboot")
      checkRequest(name, RemedyKind::Reboot);
    if (key.ends_with("/fault-behavior") || key.ends_with("/terminate") ||
        value == "UnschedulablePendingReplacement")
      checkRequest(name, RemedyKind::Replace);
  }
}

void Referee::checkOutOfService(const Node& before, const Node& after) {
  constexpr const char* kKey = "node.kubernetes.io/out-of-service";
  if (before.hasTaint(kKey) || !after.hasTaint(kKey)) return;
  ++counts_["out-of-service taints"];
  const Server& server = *findBy(servers_, &Server::name, after.meta.name);
  require(server.cycledBoot() == after.bootId || server.bootId() != after.bootId, 20, server.name,
          "it got the out-of-service taint, although its pods may still run");
}

std::string Referee::whyWorkIsUnsettled() const {
  for (const auto& [name, maintenance] : cluster_.state.maintenances) {
    if (!maintenance.status.endedAt)
      return fmt::format("Maintenance {} has not ended: {}", name, maintenance.status.reason.text);
  }
  for (const auto& [name, node] : cluster_.state.nodes) {
    const auto isLeft = [&](std::string_view type) { return node.condition(type) != nullptr; };
    if (!node.request.empty() || isLeft("FarrierReplaceNode") ||
        std::ranges::any_of(kWorkConditions, isLeft))
      return name + " still has a request to the platform, or a condition for maintenance";
  }
  return {};
}

}  // namespace farrier::sim
