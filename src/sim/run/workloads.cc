#include "sim/run/workloads.h"

#include <nlohmann/json.hpp>

#include "controller/argo.h"
#include "kube/requests.h"

namespace farrier::sim {

Workloads::Workloads(Stage& stage, Servers& servers, OnPass onTestPassed)
    : stage_(stage), servers_(servers), onTestPassed_(std::move(onTestPassed)) {
  stage.listeners.emplace_back([this](const ApiServer::Change& change, auto, auto) {
    if (change.plural == "nodes" || change.plural == "pods") wake();
    if (change.plural == "pods" && !change.after) {
      for (Server& server : servers_)
        std::ranges::replace(server.holders, change.before->document["metadata"]["uid"].text(), "");
    }
    if (change.plural == "workflows" && !change.before)
      runWorkflow(fromJson<Meta>(change.after->document["metadata"]));
  });
  wake();
}

void Workloads::wake() {
  if (!due_) due_ = stage_.time.after(1s, [this] { reconcile(); });
}

void Workloads::once(const std::string& key, Duration delay, io::Task task) {
  if (underWay_.insert(key).second) stage_.time.post(delay, std::move(task));
}

void Workloads::reconcile() {
  due_ = {};
  // What follows only sets timers, so no pod comes or goes under this loop.
  for (const auto& [key, pod] : stage_.truth.pods) {
    if (Server* server = findBy(servers_, &Server::name, pod.home())) follow(pod, *server);
  }
  for (Server& server : servers_) fill(server);
}

void Workloads::follow(const Pod& pod, Server& server) {
  if (!server.isUp()) return;
  if (pod.terminating) {
    once(pod.meta.uid + "/stop", stage_.time.between(1s, 30s),
         [this, meta = pod.meta] { stage_.remove(Pod::kResource, meta); });
  } else if (pod.test && pod.phase == PodPhase::Pending) {
    runTest(pod, server);
  }
}

void Workloads::fill(Server& server) {
  const auto pods = stage_.truth.podsOn(server.name);

  const Node* node = lookUp(stage_.truth.nodes, server.name);
  if (node == nullptr || !node->isReady() || !node->taints.empty()) return;

  const bool hasService = std::ranges::any_of(pods, [](const Pod* pod) { return !pod->usesGpu; });
  if (!hasService) addPod(server, "services", "web", 0);
  for (std::size_t first = 0; first < Server::kGpus; first += 2) {
    auto& holders = server.holders;
    if (!holders.at(first).empty() || !holders.at(first + 1).empty()) continue;
    holders.at(first) = holders.at(first + 1) =
        addPod(server, "default", first == 0 ? "llm" : "vision", 2);
    server.load();
  }
}

std::string Workloads::addPod(const Server& server, const std::string& ns, const std::string& job,
                              int gpus) {
  const Meta meta{fmt::format("{}-{}", job, ++podsAdded_), ns};
  const Json container{
      {"resources", {{"limits", {{server.vendor.resource, std::to_string(gpus)}}}}}};
  stage_.create(Pod::kResource, meta,
                {{"metadata", {{"labels", {{"batch.kubernetes.io/job-name", job}}}}},
                 {"spec", {{"nodeName", server.name}, {"containers", Json::array({container})}}}});
  stage_.patchStatus(Pod::kResource, meta, {{"phase", "Running"}});
  if (gpus > 0)
    stage_.time.post(stage_.time.between(20min, 4h),
                     [this, meta] { stage_.remove(Pod::kResource, meta); });
  return stage_.truth.pods.at(meta.key()).meta.uid;
}

void Workloads::addLatePod(const Server& server) {
  addPod(server, "default", "late", 0);
}

void Workloads::runTest(const Pod& pod, Server& server) {
  const bool busy = std::ranges::any_of(stage_.truth.podsOn(server.name), [](const Pod* other) {
    return other->usesGpu && !other->test;
  });
  if (pod.usesGpu && busy) return;
  std::vector<std::string> gpus;
  for (const auto& [name, test] : stage_.truth.tests) {
    if (pod.test && test.meta.uid == pod.test->testUid) gpus = test.spec.gpus;
  }
  for (std::size_t gpu = 0; pod.usesGpu && gpu < Server::kGpus; ++gpu)
    gpus.push_back(Server::address(gpu));

  const auto end = [this, meta = pod.meta, &server, gpus, boot = server.bootId()] {
    const bool survived = server.isUp() && server.bootId() == boot;
    BurnReport report{server.computesWrongly ? Verdict::Failed : Verdict::Passed};
    for (const std::string& gpu : gpus)
      report.gpus.push_back(
          {gpu, "", report.verdict, server.computesWrongly ? "wrong results" : ""});
    const bool passed = survived && !server.computesWrongly;
    if (passed) onTestPassed_(server);
    const Json state{
        {"terminated", {{"reason", "Ended"}, {"message", survived ? dump(toJson(report)) : ""}}}};
    stage_.patchStatus(Pod::kResource, meta,
                       {{"phase", passed ? "Succeeded" : "Failed"},
                        {"containerStatuses", Json::array({{{"state", state}}})}});
  };
  once(pod.meta.uid, 2s, [this, meta = pod.meta, &server, end] {
    stage_.patch(Pod::kResource, meta, {{"spec", {{"nodeName", server.name}}}});
    stage_.patchStatus(Pod::kResource, meta, {{"phase", "Running"}});
    stage_.time.post(stage_.time.between(20s, 1min), end);
  });
}

// The site's template is one suspend step.
void Workloads::runWorkflow(const Meta& workflow) {
  stage_.time.post(20s, [this, workflow] {
    using controller::argo::kWorkflow;
    const auto stored =
        JsonDocument::parse(stage_.api.serve(kube::get(kWorkflow, workflow), "").body)
            .value_or(JsonDocument());
    if (stored["metadata"]["uid"].text() != workflow.uid) return;
    // As the garbage collector would.
    const auto owners = stored["metadata"]["ownerReferences"].items();
    if (!owners.empty() && !stage_.truth.remediations.contains(owners.front()["name"].string()))
      return stage_.remove(kWorkflow, workflow);
    const auto step = stored["status"]["nodes"]["pause"]["phase"].text();
    if (step == "Succeeded" && !stored["spec"]["suspend"].isTrue()) {
      const char* phase = stage_.time.chance(0.2) ? "Failed" : "Succeeded";
      return stage_.patch(kWorkflow, workflow, {{"status", {{"phase", phase}}}});
    }
    if (step.empty()) {
      const Json steps{{"pause", {{"type", "Suspend"}, {"phase", "Running"}}}};
      stage_.patch(kWorkflow, workflow, {{"status", {{"phase", "Running"}, {"nodes", steps}}}});
    }
    runWorkflow(workflow);
  });
}

}  // namespace farrier::sim
