#include "sim/run/delivery.h"

#include <nlohmann/json.hpp>

namespace farrier::sim {
namespace {

Json drawSpec(sandbox::VirtualTime& time) {
  const auto oneOf = [&](const std::vector<Json>& choices) {
    return choices.at(time.below(choices.size()));
  };
  const Json remediation{{"enable", true},
                         {"maxUnavailable", "100%"},
                         {"maxTainted", "100%"},
                         {"breaker", {{"threshold", "100%"}}},
                         {"timeouts", {{"waiting", "40m"}}}};
  const Json intake{
      {"enable", true},
      {"recipe", "basic"},
      {"gateTimeout", "8m"},
      {"maxConcurrent", oneOf({1, 2, 8})},
      {"expect", {{"gpus", Server::kGpus}, {"nics", Server::kRails}}},
      {"fabric",
       {{"enable", true},
        {"recipe", oneOf({"perftest", "collective"})},
        {"maxPairs", oneOf({1, 8})},
        {"partnerWait", "20m"}}},
      {"release", oneOf({"Auto", "Auto", "Approve"})},
      {"onFailure", oneOf({Json::array({"Quarantine"}), Json::array({"Retry", "Repair"}),
                           Json::array({"Repair", "Retry", "Quarantine"})})}};
  const Json checks{{"enable", true},
                    {"interval", oneOf({"5m", "30m"})},
                    {"idleFor", oneOf({"1m", "5m"})},
                    {"maxConcurrent", oneOf({1, 3})},
                    {"fabric", {{"enable", time.chance(0.5)}}},
                    {"repair", time.chance(0.7)}};
  return {{"remediation", remediation}, {"intake", intake}, {"idleChecks", checks}};
}

}  // namespace

DeliverySite::DeliverySite(World& world) : Admins(world), spec_(dump(drawSpec(world.time))) {
  world.trace("the policy has " + spec_);
  world.workloads.onlySubmitted = true;
  apply("Auto");
}

void DeliverySite::apply(std::string_view mode) {
  Json policy{{"spec", Json::parse(spec_)}};
  policy["spec"]["mode"] = mode;
  if (editsUndone_) policy["spec"]["idleChecks"]["enable"] = false;
  storePolicy(policy);
}

void DeliverySite::scheduleEvents(std::size_t servers, Duration length) {
  sandbox::VirtualTime& time = world_.time;
  const auto scatter = [&](std::size_t times, Duration within, const io::Task& task) {
    for (std::size_t each = 0; each < times; ++each) time.post(time.between(0s, within), task);
  };
  const auto tens = static_cast<std::size_t>(length / 10min);
  scatter(servers, time.chance(0.5) ? 1min : length / 2, [this] { deliver(); });
  scatter(4 * tens, length, [this] {
    world_.workloads.submit(world_.anyServer().vendor, world_.time.between(10s, 8min));
  });
  scatter(tens * time.below(2), length, [this] { makeRandomEdit(world_.anyServer()); });
  scatter(tens * time.below(2), length, [this] { crashSomething(world_.anyServer()); });
  scatter(2 * tens, length, [this] { answerCall(world_.anyServer()); });
}

void DeliverySite::deliver() {
  sandbox::VirtualTime& time = world_.time;
  Server& server =
      world_.addServer(time.chance(0.5) ? Server::Entry::Tainted : Server::Entry::Labelled);
  server.computesWrongly = time.chance(0.15);
  server.lacksNic = time.chance(0.15);
  server.hasBadRail = time.chance(0.2);
  world_.trace(fmt::format(
      "{} is delivered{}{}{}", server.name, server.computesWrongly ? ", with a bad GPU" : "",
      server.lacksNic ? ", short of a NIC" : "", server.hasBadRail ? ", with a bad rail" : ""));
  if (time.chance(0.15))
    server.addDefect(
        {.symptom = Defect::Symptom::ResetLine, .cure = static_cast<RemedyKind>(time.below(3))});
}

void DeliverySite::ask(const Server& server, IntakeAction action) {
  const GpuNode* gpuNode = lookUp(world_.state.gpuNodes, server.name);
  if (gpuNode == nullptr) return;
  world_.trace(fmt::format("a person asks for {} on {}", nameOf(action), server.name));
  const bool namesPartner = action == IntakeAction::Retry && world_.time.chance(0.5);
  const NodeRequest request{gpuNode->spec.request.value_or(NodeRequest()).number + 1, action};
  Json json = toJson(request);
  json["partner"] = namesPartner ? Json(world_.anyServer().name) : Json();
  setOnGpuNode(server, {{"request", json}});
}

void DeliverySite::answerCall(Server& server) {
  const GpuNode* gpuNode = lookUp(world_.state.gpuNodes, server.name);
  if (gpuNode == nullptr) return;
  const Intake* intake = gpuNode->status.openIntake();
  const Remediation* open = world_.state.openRemediation(server.name);
  if (open != nullptr && open->status.person.awaitsResume) {
    setOnRepair(server, {{"resumed", open->status.person.pauses}});
  } else if (gpuNode->status.isQuarantined()) {
    server.fixEverything();
    setOnGpuNode(server, {{"retry", gpuNode->status.remediation}});
  } else if (intake != nullptr && intake->step == IntakeStep::Approval) {
    ask(server, IntakeAction::Approve);
  } else if (intake != nullptr && intake->step == IntakeStep::Quarantined) {
    server.fixEverything();
    if (editsUndone_ || world_.time.chance(0.7))
      return ask(server, world_.time.chance(0.7) ? IntakeAction::Retry : IntakeAction::Repair);
    world_.trace("a person replaces a GPU of " + server.name);
    ++server.swaps;
    server.restart(RemedyKind::PowerCycle);
  }
}

void DeliverySite::makeRandomEdit(Server& server) {
  switch (world_.time.below(8)) {
    case 0:
      world_.trace("a person sets the mode to Observe");
      apply("Observe");
      return undoLater([this] { apply("Auto"); });
    case 1: world_.trace("a person holds " + server.name); return holdForAWhile(server);
    case 2:
      world_.trace("a person deletes the Node " + server.name);
      return deleteNodeForAWhile(server);
    case 3: {
      constexpr std::array kActions{IntakeAction::Approve, IntakeAction::Retry,
                                    IntakeAction::Repair,  IntakeAction::Quarantine,
                                    IntakeAction::Rma,     IntakeAction::Waive};
      return ask(server, kActions.at(world_.time.below(kActions.size())));
    }
    case 4:
      world_.trace("a person runs a program on a GPU of " + server.name);
      server.holders.front() = Server::kStray;
      return undoLater([&server] { server.holders.front().clear(); });
    case 5: return testFabric(server.vendor);
    case 6: {
      const GpuNode* gpuNode = lookUp(world_.state.gpuNodes, server.name);
      if (gpuNode == nullptr || server.entry != Server::Entry::Serving) return;
      world_.trace("a rail goes bad on " + server.name);
      server.hasBadRail = true;
      return;
    }
    default:
      world_.trace("a GPU begins to compute wrongly on " + server.name);
      server.computesWrongly = true;
  }
}

void DeliverySite::testFabric(const Vendor& vendor) {
  FabricTestSpec spec;
  for (const Server& server : world_.servers) {
    if (&server.vendor == &vendor) spec.nodeNames.push_back(server.name);
  }
  if (spec.nodeNames.size() < 2) return;
  world_.trace("a person tests the fabric of " + join(spec.nodeNames));
  world_.create(FabricTest::kResource, {fmt::format("by-person-{}", ++fabricTests_)},
                {{"spec", toJson(spec)}});
}

void DeliverySite::crashSomething(Server& server) {
  sandbox::VirtualTime& time = world_.time;
  switch (time.below(4)) {
    case 0:
      world_.trace("the agent crashes on " + server.name);
      return server.crashAgent(time.between(1s, 3min));
    case 1: world_.trace(server.name + " crashes"); return server.restart(RemedyKind::PowerCycle);
    default: return world_.crashControllers(2min);
  }
}

void DeliverySite::undoEdits() {
  editsUndone_ = true;
  undoAll();
  apply("Auto");
}

}  // namespace farrier::sim
