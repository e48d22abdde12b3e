#include "sim/run/referee.h"

namespace farrier::sim {
namespace {

// Jobs begin and end even while the fleet is at rest, so their records are counted apart.
const char* nameOfWrites(std::string_view kind) {
  return kind == "jobrecords" ? "writes of JobRecords" : "writes by the controller";
}

}  // namespace

Referee::Referee(Cluster& cluster, const std::deque<Server>& servers)
    : cluster_(cluster), servers_(servers) {
  cluster.listeners.emplace_back(std::bind_front(&Referee::onWrite, this));
  checkPeriodically();
  countCosts();
}

std::set<std::string> Referee::cordonedByOthers() const {
  std::set<std::string> names;
  for (const auto& [name, history] : nodes_) {
    if (history.cordonedByOthers) names.insert(name);
  }
  return names;
}

void Referee::onRestore(const std::set<std::string>& cordonedByOthers) {
  ++counts_["restores of etcd"];
  restoredAt_ = cluster_.time.now();
  for (auto& [name, history] : nodes_) {
    history.cordonedByOthers = cordonedByOthers.contains(name);
    history.attempts.clear();
    history.drains.clear();
    history.returningPodEvictions = {};
    history.taintBeganAt = {};
  }
}

void Referee::require(bool ok, int rule, const std::string& node, std::string_view otherwise) {
  if (ok || !broken_.empty()) return;
  broken_ = fmt::format("rule {} is broken on {}: {}", rule, node, otherwise);
  cluster_.trace("BROKEN: " + broken_);
}

void Referee::onWrite(const sandbox::ApiServer::Change& change, std::string_view writer,
                      std::string_view subresource) {
  const std::string& kind = change.plural;
  if (kind == "leases" || kind == "events") return;
  for (Time* last : ongoing_) *last = cluster_.time.now();
  const JsonDocument& object = (change.after ? change.after : change.before)->document;
  if (kind == "workflows") {
    const auto phase = object["status"]["phase"].text();
    runningWorkflows_.insert(object["metadata"]["name"].string());
    if (!change.after || phase == "Succeeded" || phase == "Failed")
      runningWorkflows_.erase(object["metadata"]["name"].string());
  }

  if (kind == "nodes" && writer != kControllerWriter && writer != sandbox::ApiServer::kRestore)
    noteCordon(change);
  if (kind == "gpunodes") checkGpuNode(change, writer);
  if (kind == "pods" && !change.before && writer != sandbox::ApiServer::kRestore)
    checkLateBinding(parsed<Pod>(change.after));
  if (writer == kControllerWriter) {
    ++counts_[nameOfWrites(kind)];
    checkRequests(change);
    if (kind == "nodes" && change.after) {
      checkNode(parsed<Node>(change.before), parsed<Node>(change.after),
                change.before->document.root(), object.root());
    } else if (kind == "pods" && change.before) {
      checkEviction(parsed<Pod>(change.before), subresource);
    } else if (kind == "remediations" && change.before && change.after) {
      const auto before = parsed<Remediation>(change.before);
      checkRepair(&before, parsed<Remediation>(change.after));
    } else if (kind == "workflows" && !change.before) {
      ++counts_["workflows"];
    }
  }
  if (kind != "pods" && kind != "remediations" && kind != "gputests") observe();
}

std::string Referee::whyUnsettled() const {
  const ClusterState& state = cluster_.state;
  for (const Server& server : servers_) {
    const Node* node = lookUp(state.nodes, server.name);
    const GpuNode* gpuNode = lookUp(state.gpuNodes, server.name);
    if (node == nullptr || gpuNode == nullptr) return server.name + " has no Node or no GpuNode";
    const bool unmarked = node->taints.empty() && node->taintedFor.empty() && !node->cordoned &&
                          server.plugin() != Server::Plugin::Stopped &&
                          !node->labels.contains("repair") &&
                          !contains(node->autoscalerAnnotations, kAutoscalerAnnotations[0]);
    const bool inService = gpuNode->status.phase == NodePhase::InService &&
                           gpuNode->spec.orders.empty() && !gpuNode->spec.fenced &&
                           state.openRemediation(server.name) == nullptr && faultsOn(*node).empty();
    if (!unmarked || !inService)
      return fmt::format("{} is not back in service: {}", server.name, gpuNode->status.reason.text);
  }
  return runningWorkflows_.empty() ? whyWorkIsUnsettled()
                                   : "Workflow " + *runningWorkflows_.begin() + " still runs";
}

}  // namespace farrier::sim
