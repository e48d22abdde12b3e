#include "sim/slurm/slurm_site.h"

#include <nlohmann/json.hpp>

namespace farrier::sim {
namespace {

Json drawSlurmRules(sandbox::VirtualTime& time) {
  const auto oneOf = [&](const std::vector<Json>& choices) {
    return choices.at(time.below(choices.size()));
  };
  Json rules{{"enable", true}};
  rules["timeouts"] = {
      {"waiting", "40m"}, {"drain", "6m"}, {"reboot", "10m"}, {"ready", "8m"}, {"clear", "4m"}};
  rules["maxUnavailable"] = oneOf({1, 2, 3, "25%"});
  rules["maxTainted"] = oneOf({3, "50%", "100%"});
  rules["breaker"]["threshold"] = oneOf({"20%", "40%", "100%", "100%"});
  rules["recoveryPolicy"]["maxAllowedRunsPerWindow"] = oneOf({1, 2, 3});
  rules["drain"]["podsForReset"] = oneOf({"Gpu", "Gpu", "All"});
  rules["drain"]["letJobsFinish"] = oneOf({"0s", "0s", "10m"});
  if (time.chance(0.4)) rules["domainLimits"] = Json::array({{{"label", "rack"}}});
  return rules;
}

}  // namespace

SlurmSite::SlurmSite(World& world, std::size_t nodes) : world_(world) {
  const Json rules = drawSlurmRules(time_);
  world.trace(fmt::format("the policy is in mode {}, with {}", usualMode_, dump(rules)));
  world.create(FleetPolicy::kResource, {"pool"},
               {{"spec", {{"mode", usualMode_}, {"remediation", rules}}}});
  for (std::size_t index = 0; index < nodes; ++index) {
    Server& server = world.addServer(Server::Entry::Serving);
    hosts_.try_emplace(server.name, world, slurmctld_, server);
  }
  slurmctld_.onUpdate = [this](const std::string& node) { hosts_.at(node).showReport(); };
}

// An agent must not outlive its host.
SlurmSite::~SlurmSite() {
  for (Server& server : world_.servers) server.crashAgent(24h);
}

void SlurmSite::startFaults() {
  const auto pace = [this] { return time_.between(4min, 30min); };
  every(pace(), [this] { breakHardware(time_.chance(0.2) ? pickServer() : world_.anyServer()); });
  every(pace() * 4, [this] { storm(); });
  every(pace() / 2, [this] { crashSomething(pickServer()); });
  every(pace(), [this] { interfere(pickServer()); });
  every(pace() / 2, [this] { answerCall(pickServer()); });
  every(pace(), [this] { world_.anyServer().logApplicationError(); });
  every(30s, [this] {
    for (auto& [name, host] : hosts_) host.showLapse();
  });
  // Random timing would seldom hit the moments between two steps.
  world_.listeners.emplace_back([this](const sandbox::ApiServer::Change& change, auto, auto) {
    if (change.plural != "remediations" || !change.after || !time_.chance(0.04)) return;
    Server* server =
        findBy(world_.servers, &Server::name, change.after->document["spec"]["nodeName"].text());
    time_.post(time_.between(0ms, 1500ms), [this, server] {
      if (on_) time_.chance(0.5) ? interfere(*server) : crashSomething(*server);
    });
  });
}

void SlurmSite::every(Duration mean, const io::Task& task) {
  time_.post(time_.between(0s, mean * 2), [this, mean, task] {
    if (!on_) return;
    task();
    every(mean, task);
  });
}

void SlurmSite::setPolicy(std::string_view mode, std::string_view settleTime) {
  world_.trace(fmt::format("a person sets the mode {}, and the settleTime {}", mode, settleTime));
  world_.patch(FleetPolicy::kResource, {"pool"},
               {{"spec", {{"mode", mode}, {"remediation", {{"settleTime", settleTime}}}}}});
}

Server& SlurmSite::pickServer() {
  for (int tries = 0; tries < 8; ++tries) {
    if (Server& server = world_.anyServer(); !slurmctld_.reasonOf(server.name).empty())
      return server;
  }
  return world_.anyServer();
}

void SlurmSite::breakHardware(Server& server) {
  using enum Defect::Symptom;
  constexpr std::array kSymptoms{ResetLine, ResetLine, RebootLine, InspectLine, MissingGpu};
  const Defect defect{
      .symptom = kSymptoms.at(time_.below(kSymptoms.size())),
      .gpu = time_.below(Server::kGpus),
      .cure = time_.chance(0.4) ? RemedyKind::Reset : static_cast<RemedyKind>(time_.below(3)),
      .onlyUnderLoad = time_.chance(0.6)};
  server.hangsInReboot = time_.chance(0.1);
  server.failsResets = time_.chance(0.1);
  server.computesWrongly = time_.chance(0.1);
  world_.trace(
      fmt::format("{} gets a defect that {} cures", server.name,
                  defect.cure == RemedyKind::None ? "only a person" : nameOf(defect.cure)));
  server.addDefect(defect);
}

void SlurmSite::storm() {
  world_.trace("many nodes fail in the same instant");
  for (Server& server : world_.servers) {
    if (time_.chance(0.5))
      server.addDefect({.symptom = Defect::Symptom::RebootLine, .cure = RemedyKind::Reboot});
  }
}

void SlurmSite::crashSomething(Server& server) {
  if (time_.chance(0.7)) {
    world_.trace("the agent crashes on " + server.name);
    server.crashAgent(time_.between(1s, time_.chance(0.3) ? 50min : 1min));
  } else if (time_.chance(0.3)) {
    world_.trace("the agent loses its state on " + server.name);
    world_.referee.count("agents that lost their state");
    hosts_.at(server.name).loseRecord();
  } else {
    world_.trace("slurmctld goes down");
    slurmctld_.downUntil = time_.now() + time_.between(5s, 3min);
  }
}

void SlurmSite::interfere(Server& server) {
  if (time_.chance(0.25)) {
    time_.chance(0.5) ? setPolicy("Observe", "1m") : setPolicy(usualMode_, "soon");
    time_.post(time_.between(1min, 15min), [this] { setPolicy(usualMode_, "1m"); });
  } else if (time_.chance(0.3)) {
    if (!slurmctld_.reasonOf(server.name).empty())
      slurmctld_.updateByHand(server.name, {"State=RESUME"});
  } else {
    world_.referee.count("drains by an administrator");
    slurmctld_.updateByHand(server.name,
                            {"State=DRAIN", fmt::format("Reason={} 4711", Slurmctld::kByHand)});
    time_.post(time_.between(1min, 30min), [this, &server] { endOwnDrain(server); });
  }
}

void SlurmSite::endOwnDrain(const Server& server) {
  if (!slurmctld_.reasonOf(server.name).starts_with(Slurmctld::kByHand)) return;
  if (on_ && time_.chance(0.5) && !slurmctld_.isRebooting(server.name))
    return slurmctld_.updateByHand(server.name, {"State=DRAIN", "Reason=farrier: retry"});
  slurmctld_.updateByHand(server.name, {"State=RESUME"});
}

void SlurmSite::undoEdits() {
  on_ = false;
  slurmctld_.isReliable = true;
  setPolicy(usualMode_, "1m");
  for (const Server& server : world_.servers) endOwnDrain(server);
}

void SlurmSite::answerCall(Server& server) {
  const GpuNode* gpuNode = lookUp(world_.state.gpuNodes, server.name);
  if (gpuNode == nullptr || gpuNode->spec.hold || slurmctld_.isRebooting(server.name)) return;
  const GpuNodeStatus& status = gpuNode->status;
  const auto ask = [&](std::string_view request) {
    slurmctld_.updateByHand(server.name,
                            {"State=DRAIN", fmt::format("Reason=farrier: {}", request)});
  };
  if (status.attention == "ApprovalNeeded" || (status.attention == "RepairPaused" && !on_))
    return ask("approve");
  if (status.attention == "PersonNeeded") {
    server.fixEverything();
    return ask("resume");
  }
  if (status.attention == "TestBlocked") {
    for (const Pod* job : world_.state.podsOn(server.name))
      world_.remove(Pod::kResource, Meta(job->meta));
  }
  if (status.isQuarantined()) {
    server.fixEverything();
    if (time_.chance(0.7)) return ask("retry");
    return slurmctld_.updateByHand(server.name, {"State=RESUME"});
  }
  // Under a tripped breaker, a person reboots the faulty nodes by hand.
  if (!on_ && server.hasUntreatedFault()) server.restart(RemedyKind::Reboot);
}

}  // namespace farrier::sim
