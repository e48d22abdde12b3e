#include "sim/kubelet.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "host/gpus.h"
#include "kube/requests.h"
#include "model/node.h"

namespace farrier::sim {

Kubelet::Kubelet(kube::Client& client, log::Complaints& complaints, const LiveOptions& options,
                 std::string name, const Vendor& vendor, Role role)
    : client_(client),
      complaints_(complaints),
      options_(options),
      name_(std::move(name)),
      vendor_(vendor),
      role_(role),
      machine_(options.dir / name_),
      rebootsHandled_(machine_.rebootRequests()) {}

void Kubelet::tick(const std::vector<const SimPod*>& pods) {
  followPower();
  keepNodeStatus();
  if (upAt_ || !registered_) return;
  keepAgent();
  keepPods(pods);
}

void Kubelet::followPower() {
  const Duration now = client_.loop().monotonic();
  if (upAt_ && now >= *upAt_) {
    if (const auto booted = machine_.boot(); !booted)
      return complaints_.add(booted.error().message);
    log::info(fmt::format("{} is back up", name_));
    upAt_.reset();
    // As on a real node, the kubelet reports its new boot some time before it is Ready.
    readyAt_ = now + options_.bootTime / 3;
  }
  const auto requests = machine_.rebootRequests();
  if (std::exchange(rebootsHandled_, requests) == requests ||
      machine_.hasFault(Injection::HungReboot))
    return;
  log::info(fmt::format("{} is rebooting", name_));
  upAt_ = now + options_.bootTime * 2 / 3;
  agent_.reset();
  for (auto& [uid, pod] : pods_) pod.kill();
}

void Kubelet::keepAgent() {
  const bool dead = machine_.hasFault(Injection::DeadAgent);
  if (dead || (agent_ && agent_->exitCode())) agent_.reset();
  const Duration now = client_.loop().monotonic();
  if (dead || agent_ || now < nextAgentStart_) return;

  nextAgentStart_ = now + 500ms;
  const std::string& kubeconfig =
      options_.agentKubeconfig.empty() ? options_.connection.kubeconfig : options_.agentKubeconfig;
  auto started = io::Child::start(
      {.argv = {options_.bin / "farrier-agent", "--node-name", name_, "--host-root",
                machine_.root(), "--reboot-command", machine_.rebootCommand(), "--reset-command",
                machine_.resetCommand(), "--kubeconfig", kubeconfig, "--interval", "2s",
                "--nvml-library",
                isTrainer() ? options_.bin / "../lib/farrier/sim-nvml.so" : "none", "--textfile",
                machine_.file("agent.prom")},
       .environment = {{"FARRIER_SIM_GPUS", machine_.file("gpus")}}},
      machine_.file("agent.log"));
  const auto noted = started
                         ? io::writeFile(machine_.file("agent.pid"), std::to_string(started->pid()))
                         : std::unexpected(started.error());
  if (!noted) return complaints_.add(noted.error().message);
  agent_ = std::move(*started);
}

Json Kubelet::nodeStatus(bool ready) const {
  Json resources{{"cpu", "64"}, {"memory", "512Gi"}, {"pods", "110"}};
  resources[std::string(vendor_.resource)] = std::to_string(options_.gpus);
  const std::string now = formatTime(client_.loop().now());
  const Json condition{{"type", "Ready"},
                       {"status", ready ? "True" : "False"},
                       {"lastHeartbeatTime", now},
                       {"lastTransitionTime", now}};
  Json status{{"capacity", resources},
              {"allocatable", resources},
              {"conditions", Json::array({condition})},
              {"nodeInfo",
               {{"bootID", host::readBootId(machine_.root())},
                {"systemUUID", fmt::format("{}-0000-4000-8000-000000000001", shortHash(name_))},
                {"kubeletVersion", "simulated"}}}};
  if (options_.kubeletPort == 0) return status;
  status["addresses"] = Json::array({{{"type", "InternalIP"}, {"address", "127.0.0.1"}}});
  status["daemonEndpoints"]["kubeletEndpoint"]["Port"] = options_.kubeletPort;
  return status;
}

void Kubelet::keepNodeStatus() {
  const std::pair current(host::readBootId(machine_.root()),
                          !upAt_ && client_.loop().monotonic() >= readyAt_);
  if (call_ || current == reported_) return;
  const Meta node{.name = name_};
  Json body{{"status", nodeStatus(current.second)}};
  if (!registered_)
    body["metadata"]["labels"] = {
        {"pool", "sim"}, {"kubernetes.io/hostname", name_}, {"farrier.dev/rack", vendor_.name}};
  if (!registered_ && isTrainer())
    body["metadata"]["labels"].update({{"pool", "training"}, {"farrier.dev/rack", "training"}});
  if (!registered_ && role_ == Role::New) {
    body["metadata"]["labels"].update(
        {{"pool", "delivery"}, {"farrier.dev/rack", "new"}, {"node-role", "staging"}});
    body["spec"]["taints"].push_back({{"key", kIntakeTaintKey}, {"effect", "NoSchedule"}});
  }
  auto request = registered_ ? kube::strategicPatch(Node::kResource, node, body, "status")
                             : kube::create(Node::kResource, node, body);
  call_ = client_.send(std::move(request), [this, current](const kube::Reply& reply) {
    call_ = {};
    if (reply) reported_ = current;
    if (reply || reply.error().isConflict()) {
      registered_ = true;
    } else if (reply.error().objectMissing) {
      registered_ = false;
    } else {
      complaints_.add(reply.error().message);
    }
  });
}

void Kubelet::keepPods(const std::vector<const SimPod*>& pods) {
  std::erase_if(pods_, [&](const auto& known) {
    return std::ranges::none_of(pods,
                                [&](const SimPod* pod) { return pod->meta.uid == known.first; });
  });
  for (const SimPod* pod : pods) {
    pods_.try_emplace(pod->meta.uid, client_, options_, machine_).first->second.tick(*pod);
  }
  if (!options_.holdMemory) return;
  const auto job = std::ranges::find_if(pods, [](const SimPod* pod) {
    return pod->usesGpu && !pod->test && !pod->terminating && pod->phase == PodPhase::Running;
  });
  const std::string uid = job == pods.end() ? "" : (*job)->meta.uid;
  if (std::exchange(holder_, uid) == uid) return;
  if (const auto held = machine_.giveGpusTo(uid, vendor_, options_.gpus); !held)
    complaints_.add(held.error().message);
}

}  // namespace farrier::sim
