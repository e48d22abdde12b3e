#include "sim/run/workloads.h"

#include <nlohmann/json.hpp>

#include "controller/argo.h"
#include "kube/requests.h"
#include "sim/trainer.h"

namespace farrier::sim {
namespace {

bool takesJobs(const Node& node) {
  return !node.cordoned && findBy(node.taints, &Taint::effect, "NoSchedule") == nullptr;
}

}  // namespace

Workloads::Workloads(Cluster& cluster, Servers& servers, OnResult onResult)
    : cluster_(cluster), servers_(servers), onResult_(std::move(onResult)) {
  cluster.listeners.emplace_back([this](const sandbox::ApiServer::Change& change, auto writer,
                                        auto) {
    if (change.plural == "nodes" || change.plural == "pods" || change.plural == "gpunodes") wake();
    if (writer == sandbox::ApiServer::kRestore) followRestore(change);
    if (change.plural == "pods" && !change.after) {
      for (Server& server : servers_)
        std::ranges::replace(server.holders, change.before->document["metadata"]["uid"].text(), "");
    }
    // Argo runs a Workflow again if a restore of etcd has made it unfinished.
    const auto isOver = [](const sandbox::ApiServer::ObjectPtr& workflow) {
      if (!workflow) return true;
      const auto phase = workflow->document["status"]["phase"].text();
      return phase == "Succeeded" || phase == "Failed";
    };
    if (change.plural == "workflows" && isOver(change.before) && !isOver(change.after))
      runWorkflow(fromJson<Meta>(change.after->document["metadata"]));
  });
  wake();
}

void Workloads::wake() {
  if (!due_) due_ = cluster_.time.after(1s, [this] { reconcile(); });
}

void Workloads::once(const std::string& key, Duration delay, io::Task task) {
  if (underWay_.insert(key).second) cluster_.time.post(delay, std::move(task));
}

void Workloads::reconcile() {
  due_ = {};
  // What follows only sets timers, so no pod comes or goes under this loop.
  for (const auto& [key, pod] : cluster_.state.pods) {
    if (Server* server = findBy(servers_, &Server::name, pod.home())) follow(pod, *server);
  }
  if (onlySubmitted) return schedule();
  for (Server& server : servers_) {
    if (std::ranges::all_of(server.holders, &std::string::empty)) server.unload();
    fill(server);
    recreateReturningPod(server);
  }
}

// A pod that a restore has brought back has no processes, so its job soon deletes it.
void Workloads::followRestore(const sandbox::ApiServer::Change& change) {
  if (change.plural != "pods" || !change.after) return;
  const auto pod = parsed<Pod>(change.after);
  std::erase_if(underWay_, [&](const std::string& key) { return key.starts_with(pod.meta.uid); });
  if (!change.before && !pod.test)
    cluster_.time.post(2min, [this, meta = pod.meta] { cluster_.remove(Pod::kResource, meta); });
}

bool Workloads::isFenced(const Server& server) const {
  const GpuNode* gpuNode = lookUp(cluster_.state.gpuNodes, server.name);
  return gpuNode != nullptr && gpuNode->spec.fenced;
}

void Workloads::addReturningPod(const Server& server, bool namesNode, Duration length) {
  returningPods_[server.name] = {namesNode, cluster_.time.now() + length};
  wake();
}

void Workloads::recreateReturningPod(const Server& server) {
  const ReturningPod* wanted = lookUp(returningPods_, server.name);
  if (wanted == nullptr || cluster_.time.now() >= wanted->until) return;
  const bool hasOne = std::ranges::any_of(cluster_.state.podsOn(server.name), [](const Pod* pod) {
    return pod->meta.name.starts_with(kReturningPodPrefix) && !pod->terminating;
  });
  if (!hasOne && (wanted->namesNode || !isFenced(server)))
    addPod(server, "default", kReturningPodPrefix, 0);
}

void Workloads::bindLate(Server& server) {
  auto& holders = server.holders;
  const Node* node = lookUp(cluster_.state.nodes, server.name);
  if (isFenced(server) || node == nullptr || hasGpuPod(server) || !holders.at(0).empty()) return;
  holders.at(0) = addPod(server, "default", kGangPodPrefix, 1);
}

void Workloads::submit(const Vendor& vendor, Duration length) {
  const Meta meta{fmt::format("batch-{}", ++podsAdded_), "default"};
  const Json container{
      {"resources", {{"limits", {{vendor.resource, std::to_string(Server::kGpus)}}}}}};
  cluster_.create(Pod::kResource, meta, {{"spec", {{"containers", Json::array({container})}}}});
  unplaced_.push_back({meta, &vendor, length});
}

bool Workloads::hasGpuPod(const Server& server) const {
  return std::ranges::any_of(cluster_.state.podsOn(server.name), &Pod::usesGpu);
}

void Workloads::schedule() {
  for (const Submitted& job : std::exchange(unplaced_, {})) {
    const auto server = std::ranges::find_if(servers_, [&](const Server& each) {
      const Node* node = lookUp(cluster_.state.nodes, each.name);
      return &each.vendor == job.vendor && node != nullptr && node->isReady() && takesJobs(*node) &&
             !hasGpuPod(each);
    });
    if (server == servers_.end()) {
      // Not every scheduler says that it has found no room.
      const Json refusal{{"type", "PodScheduled"}, {"status", "False"}};
      if (cluster_.time.chance(0.3))
        cluster_.patchStatus(Pod::kResource, job.pod, {{"conditions", Json::array({refusal})}});
      unplaced_.push_back(job);
      continue;
    }
    cluster_.patch(Pod::kResource, job.pod, {{"spec", {{"nodeName", server->name}}}});
    cluster_.patchStatus(Pod::kResource, job.pod, {{"phase", "Running"}});
    cluster_.time.post(job.length, [this, pod = job.pod] { cluster_.remove(Pod::kResource, pod); });
  }
}

void Workloads::follow(const Pod& pod, Server& server) {
  if (!server.isUp()) return;
  if (pod.terminating) {
    if (server.podsStick && pod.usesGpu && !pod.test) return;
    once(pod.meta.uid + "/stop", pod.test ? 100ms : cluster_.time.between(1s, 30s),
         [this, meta = pod.meta] { cluster_.remove(Pod::kResource, meta); });
  } else if (pod.test && pod.phase == PodPhase::Pending) {
    runTest(pod, server);
  } else if (pod.work && pod.phase == PodPhase::Pending) {
    once(pod.meta.uid, 2s, [this, meta = pod.meta, &server] { runWork(meta, server); });
  }
}

// The pod is a firmware update, and some firmware is bad.
void Workloads::runWork(const Meta& pod, Server& server) {
  sandbox::VirtualTime& time = cluster_.time;
  cluster_.patchStatus(Pod::kResource, pod, {{"phase", "Running"}});
  time.post(time.between(30s, 8min), [this, &time, pod, &server, boot = server.bootId()] {
    const bool succeeds = server.isUp() && server.bootId() == boot && time.chance(0.95);
    server.computesWrongly = server.computesWrongly || time.chance(0.1);
    const Json state{
        {"terminated", {{"reason", "Ended"}, {"message", time.chance(0.3) ? "reboot\n" : ""}}}};
    cluster_.patchStatus(Pod::kResource, pod,
                         {{"phase", succeeds ? "Succeeded" : "Failed"},
                          {"containerStatuses", Json::array({{{"state", state}}})}});
  });
}

void Workloads::fill(Server& server) {
  const auto pods = cluster_.state.podsOn(server.name);

  const Node* node = lookUp(cluster_.state.nodes, server.name);
  if (node == nullptr || !node->isReady() || !takesJobs(*node)) return;

  const bool hasService =
      std::ranges::any_of(pods, [](const Pod* pod) { return pod->meta.ns == "services"; });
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
  Json labels{{"batch.kubernetes.io/job-name", job}};
  if (smallJobs) {
    const auto index = std::ranges::find(servers_, server.name, &Server::name) - servers_.begin();
    labels["jobset.sigs.k8s.io/jobset-name"] = fmt::format("{}-of-pair-{}", job, index / 2);
  }
  cluster_.create(
      Pod::kResource, meta,
      {{"metadata", {{"labels", labels}}},
       {"spec", {{"nodeName", server.name}, {"containers", Json::array({container})}}}});
  cluster_.patchStatus(Pod::kResource, meta, {{"phase", "Running"}});
  if (gpus > 0)
    cluster_.time.post(cluster_.time.between(20min, smallJobs ? 1h : 4h), [this, meta, &server] {
      const Pod* pod = lookUp(cluster_.state.pods, meta.key());
      const bool isStuck =
          pod != nullptr && pod->terminating && smallJobs && (server.podsStick || !server.isUp());
      if (!isStuck) cluster_.remove(Pod::kResource, meta);
    });
  return cluster_.state.pods.at(meta.key()).meta.uid;
}

void Workloads::addLatePod(const Server& server) {
  if (!isFenced(server)) addPod(server, "default", kLatePodPrefix, 0);
}

BurnReport Workloads::reportOfCollective(const Server& server, const FabricSeat& seat) const {
  const FabricTest* owner = lookUp(cluster_.state.fabricTests, seat.fabricTest);
  if (owner == nullptr || seat.trial >= std::ssize(owner->status.trials)) return {};
  FabricFaults trial;
  for (const std::string& node : owner->status.trials[static_cast<std::size_t>(seat.trial)].nodes) {
    const Server* member = findBy(servers_, &Server::name, node);
    const auto met = meetings_.find(seat.meeting);
    if (!member->isUp() || met == meetings_.end() || !met->second.contains(node)) return {};
    trial.hasSlowRail |= member->hasBadRail;
    trial.computesWrongly |= member->computesWrongly;
  }
  return simulatedCollective(Server::kGpus, server.computesWrongly, trial);
}

BurnReport Workloads::reportOf(const Server& server, const GpuTestSpec& test) const {
  if (test.seat && test.isCollective()) return reportOfCollective(server, *test.seat);
  BurnReport report;
  const Server* peer = findBy(servers_, &Server::name, test.peerNode);
  const bool answers = peer != nullptr && peer->isUp() && hasGpuPod(*peer);
  for (const std::string& rail : test.rails) {
    const bool slow = answers && &rail == &test.rails.back() && rail.contains("_1") &&
                      (server.hasBadRail || peer->hasBadRail);
    const Verdict measured = slow ? Verdict::Failed : Verdict::Passed;
    const Verdict verdict = answers ? measured : Verdict::Inconclusive;
    report.gpus.push_back(
        {rail, "", verdict, "", {{.name = "send", .verdict = verdict, .speed = slow ? 96 : 391}}});
  }
  const Verdict verdict = server.computesWrongly ? Verdict::Failed : Verdict::Passed;
  for (std::size_t gpu = 0; test.rails.empty() && gpu < Server::kGpus; ++gpu) {
    if (test.gpus.empty() || contains(test.gpus, Server::address(gpu)))
      report.gpus.push_back({Server::address(gpu), "", verdict,
                             server.computesWrongly ? "compute: wrong results" : ""});
  }
  report.verdict = overallVerdict(report.gpus);
  return report;
}

void Workloads::endTest(const Meta& pod, const Server& server, const GpuTestSpec& test,
                        bool survived) {
  const Pod* stored = lookUp(cluster_.state.pods, pod.key());
  if (stored == nullptr || stored->meta.uid != pod.uid || stored->terminating) return;
  const BurnReport report = reportOf(server, test);
  const bool passed = survived && report.verdict == Verdict::Passed;
  if (survived && !test.testsNetwork()) onResult_(server, test, passed);
  const Json state{
      {"terminated", {{"reason", "Ended"}, {"message", survived ? dump(toJson(report)) : ""}}}};
  cluster_.patchStatus(Pod::kResource, pod,
                       {{"phase", passed ? "Succeeded" : "Failed"},
                        {"containerStatuses", Json::array({{{"state", state}}})}});
}

void Workloads::runTest(const Pod& pod, Server& server) {
  const auto owner = std::ranges::find_if(cluster_.state.tests, [&](const auto& entry) {
    return pod.test && entry.second.meta.uid == pod.test->testUid;
  });
  if (owner == cluster_.state.tests.end() || (pod.usesGpu && hasGpuPod(server))) return;
  once(pod.meta.uid, 2s,
       [this, meta = pod.meta, wantsGpus = pod.usesGpu, &server, test = owner->second.spec] {
         if (wantsGpus && hasGpuPod(server)) return static_cast<void>(underWay_.erase(meta.uid));
         cluster_.patch(Pod::kResource, meta, {{"spec", {{"nodeName", server.name}}}});
         if (server.cannotPullImages) {
           const Json state{{"waiting", {{"reason", "ImagePullBackOff"}}}};
           return cluster_.patchStatus(Pod::kResource, meta,
                                       {{"containerStatuses", Json::array({{{"state", state}}})}});
         }
         cluster_.patchStatus(Pod::kResource, meta, {{"phase", "Running"}, {"podIP", "192.0.2.1"}});
         if (test.seat) meetings_[test.seat->meeting].insert(server.name);
         if (test.onlyListens()) return;
         const BuiltInRecipe* recipe = findBuiltInRecipe(test.recipe);
         const Duration length =
             cluster_.time.between(1s, 30s) + (recipe == nullptr ? 1min : recipe->length);
         cluster_.time.post(length, [this, meta, &server, test, boot = server.bootId()] {
           endTest(meta, server, test, server.isUp() && server.bootId() == boot);
         });
       });
}

// The site's template is one suspend step.
void Workloads::runWorkflow(const Meta& workflow) {
  cluster_.time.post(20s, [this, workflow] {
    using controller::argo::kWorkflow;
    const auto stored =
        JsonDocument::parse(cluster_.api.serve(kube::get(kWorkflow, workflow), "").body)
            .value_or(JsonDocument());
    if (stored["metadata"]["uid"].text() != workflow.uid) return;
    // The garbage collector deletes a Workflow whose owner is gone.
    const auto owners = stored["metadata"]["ownerReferences"].items();
    if (!owners.empty() && !cluster_.state.remediations.contains(owners.front()["name"].string()))
      return cluster_.remove(kWorkflow, workflow);
    const auto step = stored["status"]["nodes"]["pause"]["phase"].text();
    if (step == "Succeeded" && !stored["spec"]["suspend"].isTrue()) {
      const char* phase = cluster_.time.chance(0.2) ? "Failed" : "Succeeded";
      return cluster_.patch(kWorkflow, workflow, {{"status", {{"phase", phase}}}});
    }
    if (step.empty()) {
      const Json steps{{"pause", {{"type", "Suspend"}, {"phase", "Running"}}}};
      cluster_.patch(kWorkflow, workflow, {{"status", {{"phase", "Running"}, {"nodes", steps}}}});
    }
    runWorkflow(workflow);
  });
}

}  // namespace farrier::sim
