#include "sim/run/planned_site.h"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

namespace farrier::sim {
namespace {

enum class Cloud : std::uint8_t { Gke, Aks, Oke, Nebius };
enum class NoticeStage : std::uint8_t { Scheduled, Begun, Over };

void showNotice(World& world, const std::string& node, Cloud cloud, NoticeStage stage,
                Time startsAt) {
  const bool isOver = stage == NoticeStage::Over;
  const bool hasBegun = stage == NoticeStage::Begun;
  const auto label = [&](const char* key, bool present, const std::string& value) {
    world.patch(Node::kResource, {node},
                {{"metadata", {{"labels", {{key, present ? Json(value) : Json()}}}}}});
  };
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(startsAt).time_since_epoch().count();
  if (cloud == Cloud::Gke) {
    label("cloud.google.com/active-node-maintenance", hasBegun, "ONGOING");
    label("cloud.google.com/scheduled-maintenance-time", !isOver, std::to_string(seconds));
  } else if (cloud == Cloud::Oke) {
    // The labeller does not know the states that follow SCHEDULED, and removes its label for them.
    label("oci.oraclecloud.com/host.maintenance.state", !isOver && !hasBegun, "SCHEDULED");
  } else if (cloud == Cloud::Nebius) {
    world.setCondition(node, "NebiusMaintenanceScheduled", isOver ? "False" : "True");
  } else {
    const auto message =
        hasBegun ? "Reboot Started"
                 : fmt::format("Reboot Scheduled: {:%a, %d %b %Y %T} GMT. DurationInSeconds: -1.",
                               fmt::gmtime(seconds));
    const Json condition{
        {"type", "VMEventScheduled"}, {"status", isOver ? "False" : "True"}, {"message", message}};
    world.patchStatus(Node::kResource, {node}, {{"conditions", Json::array({condition})}});
  }
}

}  // namespace

PlannedSite::PlannedSite(World& world) : world_(world) {
  sandbox::VirtualTime& time = world.time;
  world.workloads.smallJobs = true;
  Json rules{{"notices", {{"keepOffBefore", "40m"}, {"drainBefore", "10m"}}},
             {"timeouts", {{"replace", "35m"}}}};
  if (time.chance(0.7)) {
    Platform& platform =
        platform_.emplace(world, static_cast<Provider>(time.below(enumNames(Provider()).size())));
    platform.chanceOfRefusal = platform.chanceOfSameMachine = 0.1;
    rules["replace"] = Json::parse(platform.settings(time.chance(0.4) ? 2 : 100));
  } else {
    rules["redfish"] = {{"secretName", "bmc"}, {"address", "https://{node}"}};
  }
  if (time.chance(0.8)) rules["deadNodes"]["after"] = time.chance(0.5) ? "3m" : "10m";
  rules_ = dump(rules);
  const Json container{{"name", "flash"}};
  world.create(PodTemplate::kResource, {"firmware", kOwnNamespace},
               {{"template", {{"spec", {{"containers", Json::array({container})}}}}}});
}

void PlannedSite::start() {
  sandbox::VirtualTime& time = world_.time;
  every(time.between(20min, 1h), [this] { planWork(); });
  every(time.between(10min, 1h), [this] { interfere(); });
  every(time.between(20min, 2h), [this] { announceMaintenance(world_.anyServer()); });
  every(time.between(15min, 1h), [this] { hangHost(); });
  every(time.between(40min, 3h), [this] { cutOffRack(); });
  if (platform_) every(time.between(1h, 3h), [this] { platform_->reclaim(world_.anyServer()); });
  tendMaintenances();
  collectStuckPods();
}

void PlannedSite::every(Duration mean, const io::Task& task) {
  world_.time.post(world_.time.between(0s, mean * 2), [this, mean, task] {
    if (!on_) return;
    task();
    every(mean, task);
  });
}

void PlannedSite::planWork() {
  constexpr std::array kActions{"Reboot", "Reboot", "Run", "Handover", "Replace"};
  sandbox::VirtualTime& time = world_.time;
  Json spec{{"action", kActions.at(time.below(kActions.size()))},
            {"maxUnavailable", 1 + time.below(2)},
            {"maxFailures", time.chance(0.7) ? 1 : 2},
            {"letJobsFinish", time.chance(0.5) ? "0s" : "15m"}};
  if (spec["action"] == "Run") spec["run"] = {{"podTemplate", "firmware"}, {"timeout", "12m"}};
  if (time.chance(0.5)) {
    // There is no rack 4.
    spec["nodeSelector"]["matchLabels"]["rack"] = std::to_string(time.below(5));
  } else {
    for (std::size_t left = 1 + time.below(4); left > 0; --left)
      spec["nodeNames"].push_back(world_.anyServer().name);
  }
  const std::string name = fmt::format("work-{}", ++planned_);
  world_.trace(fmt::format("a person creates Maintenance {}: {}", name, dump(spec)));
  world_.create(Maintenance::kResource, {name}, {{"spec", spec}});
}

void PlannedSite::interfere() {
  const Meta latest{fmt::format("work-{}", planned_)};
  const std::size_t choice = world_.time.below(4);
  world_.trace(fmt::format("a person {} Maintenance {}",
                           std::array{"pauses", "pauses", "cancels", "deletes"}.at(choice),
                           latest.name));
  if (choice == 3) return world_.remove(Maintenance::kResource, latest);
  world_.patch(Maintenance::kResource, latest,
               {{"spec", {{choice == 2 ? "cancelled" : "paused", true}}}});
}

// A person resumes what has paused or stopped, some time later.
void PlannedSite::tendMaintenances() {
  world_.time.post(world_.time.between(5min, 30min), [this] { tendMaintenances(); });
  for (const auto& [name, each] : Objects<Maintenance>(world_.state.maintenances)) {
    const std::int64_t failed = std::ssize(each.status.failed);
    if (each.status.endedAt || (!each.paused && failed < each.maxFailures)) continue;
    world_.trace("a person resumes Maintenance " + name);
    world_.patch(
        Maintenance::kResource, {name},
        {{"spec", {{"paused", nullptr}, {"maxFailures", std::max(each.maxFailures, failed + 1)}}}});
  }
}

void PlannedSite::announceMaintenance(Server& server) {
  if (!noticed_.insert(server.name).second) return;
  sandbox::VirtualTime& time = world_.time;
  const auto cloud = static_cast<Cloud>(time.below(4));
  const Duration ahead = time.between(5min, 70min);
  const auto show = [this, &server, cloud, startsAt = time.now() + ahead](NoticeStage stage) {
    showNotice(world_, server.name, cloud, stage, startsAt);
    if (stage == NoticeStage::Over) noticed_.erase(server.name);
  };
  world_.trace(fmt::format("the cloud will restart {} in {}", server.name, formatDuration(ahead)));
  show(NoticeStage::Scheduled);
  if (time.chance(0.2))
    return time.post(time.between(0s, ahead), [show] { show(NoticeStage::Over); });
  time.post(ahead, [this, show, &server] {
    const bool isEmpty = std::ranges::none_of(world_.state.podsOn(server.name), &Pod::usesGpu);
    world_.referee.count(isEmpty ? "notices met with an empty node"
                                 : "notices met with a job on the node");
    show(NoticeStage::Begun);
    server.restart(RemedyKind::PowerCycle);
  });
  time.post(ahead + time.between(5min, 15min), [show] { show(NoticeStage::Over); });
}

void PlannedSite::hangHost() {
  Server& server = world_.anyServer();
  const std::size_t kind = world_.time.below(3);
  world_.trace(server.name + std::array{" hangs", " gets a fault, and then hangs",
                                        " gets a fault on which its pods stick"}
                                 .at(kind));
  if (kind > 0)
    server.addDefect({.symptom = Defect::Symptom::ResetLine, .cure = RemedyKind::Reboot});
  if (kind == 2) {
    server.podsStick = true;
    return;
  }
  world_.time.post(world_.time.between(0s, 5s), [this, &server] {
    // People restart the hosts once, when the faults stop. A later hang would last for ever.
    if (on_) server.hang();
  });
}

// The control plane notices each node at its own time, and the kubelets come back with a backoff.
void PlannedSite::cutOffRack() {
  if (std::exchange(hasPartition_, true)) return;
  sandbox::VirtualTime& time = world_.time;
  const std::size_t rack = time.below(4);
  const Duration length = time.between(2min, 50min);
  world_.trace(fmt::format("rack {} is cut off for {}", rack, formatDuration(length)));
  world_.referee.count("partitions");
  for (std::size_t index = rack; index < world_.servers.size(); index += 4) {
    Server& server = world_.servers[index];
    time.post(time.between(0s, 20s), [this, &server] {
      world_.referee.onCutOff(server, true);
      server.setCutOff(true);
    });
    time.post(length + time.between(0s, 1min), [this, &server] {
      world_.referee.onCutOff(server, false);
      server.setCutOff(false);
    });
  }
  time.post(length + 2min, [this] { hasPartition_ = false; });
}

// Kubernetes deletes a terminating pod whose Node is not Ready and has this taint, of any effect.
void PlannedSite::collectStuckPods() {
  world_.time.post(1min, [this] { collectStuckPods(); });
  world_.workloads.wake();
  for (const auto& [name, node] : world_.state.nodes) {
    if (node.isReady() ||
        findBy(node.taints, &Taint::key, "node.kubernetes.io/out-of-service") == nullptr)
      continue;
    for (const Pod* pod : world_.state.podsOn(name)) {
      if (pod->terminating) world_.remove(Pod::kResource, Meta(pod->meta));
    }
  }
}

}  // namespace farrier::sim
