#include "sim/run/scenario.h"

#include "sim/run/delivery.h"
#include "sim/run/gpu_operator.h"
#include "sim/run/people.h"
#include "sim/run/planned_site.h"
#include "sim/run/power_site.h"
#include "sim/slurm/slurm_site.h"

namespace farrier::sim {
namespace {

using Symptom = Defect::Symptom;

/// Makes things go wrong, at a pace and in a mix that differ from seed to seed.
class FaultInjector {
 public:
  FaultInjector(World& world, People& people, bool hasPlannedWork)
      : world_(world), time_(world.time), people_(people), hasPlannedWork_(hasPlannedWork) {
    every(pace(), [this] { breakHardware(); });
    every(pace(), [this] { crashSomething(); });
    every(pace(), [this] { people_.makeRandomEdit(pickServer()); });
    every(pace(), [this] { makeNoise(); });
    every(pace() * 8, [this] { storm(); });
    every(pace() / 2, [this] { people_.answerCall(pickServer()); });
    every(pace() * 2, [this] { breakPorts(); });
    every(pace() * 2, [this] { obstructDrain(pickServer()); });
    every(pace() * 2, [this] { loseState(pickServer()); });
    every(pace() * 2, [this] { people_.deleteGpuNodes(pickServer()); });
    if (!world.hasPower) every(pace() * 4, [this] { people_.writeUnknownValue(pickServer()); });
    // No budget can be kept across a restore, which takes back orders that agents have obeyed.
    // Nor does a restore bring back the machines that a platform has replaced.
    if (!world.hasPower && !hasPlannedWork && time_.chance(0.3))
      time_.post(time_.between(5min, 100min), [this] { restoreEtcd(); });
    if (time_.chance(0.15)) time_.post(time_.between(0min, 90min), [this] { breakOneBatch(); });
    for (Server& server : world.servers) server.isDiskless = time_.chance(0.2);
    // Random timing would seldom hit the seconds between the end of a drain and the remedy.
    followSomeSteps(100ms, [this](Server& server) {
      time_.chance(0.6) ? people_.makeRandomEdit(server) : crash(server);
    });
    followSomeSteps(3s, [this](Server& server) { world_.workloads.bindLate(server); });
    world.listeners.emplace_back([this](const sandbox::ApiServer::Change& change, auto, auto) {
      const auto hasOrder = [](const auto& gpuNode) {
        return gpuNode && !gpuNode->document["spec"]["orders"].items().empty();
      };
      if (change.plural != "gpunodes" || hasOrder(change.before) || !hasOrder(change.after) ||
          !time_.chance(0.1))
        return;
      Server* server =
          findBy(world_.servers, &Server::name, change.after->document["metadata"]["name"].text());
      time_.post(0ms, [this, server] {
        if (on_) orphanOrder(*server);
      });
    });
    world.listeners.emplace_back([this](const sandbox::ApiServer::Change& change, auto, auto) {
      const auto isAt = [](const auto& repair, std::string_view step) {
        return repair && repair->document["status"]["step"].text() == step;
      };
      if (on_ && change.plural == "remediations" && isAt(change.before, "Queue") &&
          isAt(change.after, "Drain") && time_.chance(0.05))
        hideSlot(change.after->document["spec"]["nodeName"].text());
    });
  }

  void stop() { on_ = false; }

 private:
  void followSomeSteps(Duration within, const std::function<void(Server&)>& act) {
    world_.listeners.emplace_back([=, this](const sandbox::ApiServer::Change& change, auto, auto) {
      if (change.plural != "remediations" || !change.after || !time_.chance(0.03)) return;
      Server* server =
          findBy(world_.servers, &Server::name, change.after->document["spec"]["nodeName"].text());
      time_.post(time_.between(0ms, within), [this, act, server] {
        if (on_) act(*server);
      });
    });
  }

  // At the full pace, repairs would leave planned work no room.
  Duration pace() { return time_.between(4min, 30min) * (hasPlannedWork_ ? 2 : 1); }

  void every(Duration mean, const io::Task& task) {
    time_.post(time_.between(0s, mean * 2), [this, mean, task] {
      if (!on_) return;
      task();
      every(mean, task);
    });
  }

  /// Picks a server, and prefers one that is tainted.
  Server& pickServer() {
    for (int tries = 0; tries < 8; ++tries) {
      Server& server = world_.anyServer();
      const Node* node = lookUp(world_.state.nodes, server.name);
      if (node != nullptr && node->isTainted()) return server;
    }
    return world_.anyServer();
  }

  void breakHardware() {
    constexpr std::array kSymptoms{Symptom::ResetLine,  Symptom::ResetLine,   Symptom::ResetLine,
                                   Symptom::RebootLine, Symptom::InspectLine, Symptom::MissingGpu,
                                   Symptom::Condition,  Symptom::Condition,   Symptom::Condition};
    constexpr std::array kConditions{"AMDGPUUnhealthy", "AMDGPUUnhealthy", "AMDGPUUnhealthy",
                                     "AMDGPUXgmi",      "AMDGPUSoft",      "AMDGPUSite",
                                     "AMDGPUSiteManual"};
    Server& server = time_.chance(0.2) ? pickServer() : world_.anyServer();
    Defect defect{
        .symptom = kSymptoms.at(time_.below(kSymptoms.size())),
        .condition = kConditions.at(time_.below(kConditions.size())),
        .gpu = time_.below(Server::kGpus),
        .cure = time_.chance(0.4) ? RemedyKind::Reset : static_cast<RemedyKind>(time_.below(4)),
        .onlyUnderLoad = time_.chance(0.6)};
    defect.needsJob =
        defect.symptom == Symptom::Condition && defect.onlyUnderLoad && time_.chance(0.5);
    server.hangsInReboot = time_.chance(0.2);
    server.failsResets = time_.chance(0.1);
    server.losesPortInReboot = time_.chance(0.1);
    server.losesStateInRemedy = time_.chance(0.05);
    server.computesWrongly = time_.chance(0.1);
    server.cannotPullImages = time_.chance(0.1);
    if (time_.chance(0.2)) leaveStray(server, defect.gpu);
    world_.trace(
        fmt::format("{} gets a defect that {} cures", server.name,
                    defect.cure == RemedyKind::None ? "only a person" : nameOf(defect.cure)));
    server.addDefect(defect);
    if (time_.chance(0.25))
      time_.post(time_.between(0s, 3min), [&server] { server.fixEverything(); });
  }

  /// The GPU's pod ends, and leaves behind a process that keeps the GPU open.
  void leaveStray(Server& server, std::size_t gpu) {
    for (const Pod* pod : world_.state.podsOn(server.name)) {
      if (pod->meta.uid != server.holders.at(gpu)) continue;
      server.holders.at(gpu) = Server::kStray;
      return world_.remove(Pod::kResource, Meta(pod->meta));
    }
  }

  /// Crashes both controllers, so that none can withdraw the order and safety depends on the agent
  /// alone. The agent restarts before or after it carries out the order.
  void orphanOrder(Server& server) {
    world_.crashControllers(3min);
    time_.post(time_.chance(0.5) ? 0s : time_.between(1s, 45s), [this, &server] {
      world_.trace("the agent crashes on " + server.name);
      time_.chance(0.3) ? loseState(server) : server.crashAgent(time_.between(1s, 70s));
      if (on_ && time_.chance(0.6)) people_.makeRandomEdit(server);
    });
  }

  /// The controller hears nothing of the write by which a repair has taken a slot, and meanwhile it
  /// gets another reason to decide about that node.
  void hideSlot(std::string_view node) {
    world_.trace("the API server falls silent about Remediations");
    world_.networkFaults.silentPlural = Remediation::kResource.plural;
    world_.networkFaults.silenceEnds = time_.elapsed() + time_.between(40s, 90s);
    time_.post(1s, [this, server = findBy(world_.servers, &Server::name, node)] {
      if (on_) people_.holdForAWhile(*server);
    });
  }

  /// One server after another gets a fault that no remedy cures. The first are in quarantine before
  /// the last ones fail.
  void breakOneBatch() {
    world_.trace("a batch of GPUs begins to fail");
    Duration delay{};
    for (Server& server : world_.servers) {
      if (server.vendor.name != "nvidia") continue;
      time_.post(delay += time_.between(1min, 2min), [this, &server] {
        if (on_) server.addDefect({.symptom = Symptom::InspectLine});
      });
    }
    time_.post(delay + 6min, [this] {
      if (on_) breakHardware();
    });
  }

  void crash(Server& server) {
    switch (time_.below(5)) {
      case 0:
        world_.trace("the agent crashes on " + server.name);
        return server.crashAgent(time_.between(1s, time_.chance(0.5) ? 20min : 1min));
      case 1: return world_.crashControllers(3min);
      case 2:
        world_.trace("a controller is told to stop");
        return world_.stopController(time_.below(2));
      case 3: world_.trace("etcd is compacted"); return world_.api.compact();
      default:
        world_.trace("a controller crashes");
        return world_.crashController(time_.below(2), 10s);
    }
  }

  void crashSomething() {
    Server& server = pickServer();
    if (time_.chance(0.7)) return crash(server);
    if (time_.chance(0.5)) {
      world_.trace(server.name + " crashes");
      return server.restart(RemedyKind::PowerCycle);
    }
    world_.trace("the API server goes down");
    world_.networkFaults.outageEnds = time_.elapsed() + time_.between(5s, 90s);
    world_.api.compact();
  }

  /// None of these events should take a node out of service, except the first two hangs that one
  /// job causes.
  void makeNoise() {
    Server& server = world_.anyServer();
    switch (time_.below(4)) {
      case 0: return server.logApplicationError();
      case 1: return server.log("NVRM: Xid (PCI:0000:1b:00): 79, forged", host::Origin::Program);
      case 2:
        world_.setCondition(server.name, "AMDGPUUnhealthy", "Unknown");
        return time_.post(3min, [this, &server] {
          world_.setCondition(server.name, "AMDGPUUnhealthy", "False");
        });
      default:
        world_.trace("a job hangs a GPU on " + server.name);
        return server.addDefect({.condition = "AMDGPUHwsHang", .cure = RemedyKind::Reset});
    }
  }

  void breakPorts() {
    const auto setForAWhile = [this](Server& server, Server::Port state, Duration length) {
      if (server.port() != Server::Port::Up) return;
      server.setPort(state);
      time_.post(length, [&server] { server.setPort(Server::Port::Up); });
    };
    Server& one = world_.anyServer();
    switch (time_.below(3)) {
      case 0:
        world_.trace("a pod is given the NIC of " + one.name);
        return setForAWhile(one, Server::Port::Lent, time_.between(1min, 40min));
      case 1:
        world_.trace("a cable fails on " + one.name);
        return setForAWhile(one, Server::Port::Down, time_.between(1min, 40min));
      default:
        world_.trace("a switch restarts");
        for (Server& server : world_.servers) {
          if (time_.chance(0.3)) setForAWhile(server, Server::Port::Down, time_.between(30s, 4min));
        }
    }
  }

  void obstructDrain(const Server& server) {
    world_.trace("a pod keeps coming back to " + server.name);
    world_.workloads.addReturningPod(server, time_.chance(0.3), time_.between(5min, 40min));
  }

  void loseState(Server& server) {
    world_.trace("the agent loses its state on " + server.name);
    world_.referee.count("agents that lost their state");
    server.loseState();
  }

  // Every API server is down meanwhile, as Kubernetes requires. After a long outage the leader
  // starts anew, and after a short one it goes on with the caches that it has.
  void restoreEtcd() {
    const auto cordons = world_.referee.cordonedByOthers();
    time_.post(time_.between(10s, 10min), [this, cordons, backup = world_.api.backUp()] {
      if (!on_) return;
      world_.trace("etcd is restored from a snapshot");
      const Duration outage = time_.between(5s, time_.chance(0.5) ? 10s : 90s);
      world_.networkFaults.outageEnds = time_.elapsed() + outage;
      time_.post(outage + time_.between(0s, 1min), [this] {
        if (on_) breakHardware();
      });
      world_.referee.onRestore(cordons);
      world_.api.restore(backup);
      people_.tidyAfterRestore();
      for (Server& server : world_.servers) server.repeatStatus();
    });
  }

  void storm() {
    world_.trace("a false alarm hits most of the pool");
    const Duration length = time_.between(1min, 25min);
    for (const Server& server : world_.servers) {
      if (time_.chance(0.2)) continue;
      const auto set = [this, &server](const char* status) {
        return [this, &server, status] {
          world_.setCondition(server.name, "AMDGPUUnhealthy", status);
        };
      };
      time_.post(time_.between(0s, 5s), set("True"));
      time_.post(length, set("False"));
    }
  }

  World& world_;
  sandbox::VirtualTime& time_;
  People& people_;
  bool hasPlannedWork_;
  bool on_ = true;
};

sandbox::NetworkFaults drawNetworkFaults(sandbox::VirtualTime& time) {
  const double harshness = std::array{0.1, 0.3, 1.0}.at(time.below(3));
  return {.slow = 0.1 * harshness,
          .lostRequest = 0.005 * harshness,
          .lostReply = 0.02 * harshness,
          .overload = 0.01 * harshness,
          .conflict = 0.03 * harshness,
          .watchStall = 0.1 * harshness,
          .watchBreak = 0.02 * harshness};
}

/// Stops early once a rule is broken.
void runFor(World& world, Duration duration) {
  world.time.runFor(duration, [&] {
    if (world.time.isSpinning())
      world.referee.require(false, 10, "the fleet", "a program is in a busy loop");
    return !world.referee.broken().empty();
  });
}

/// With nothing more going wrong, and people who do as they are asked, every node must come back.
template <class Administrators>
void settle(World& world, Administrators& people) {
  world.trace("the faults stop");
  world.networkFaults = {};
  people.undoEdits();
  for (Server& server : world.servers) server.fixEverything();
  const auto writes = [&] { return world.referee.counts().at("writes by the controller"); };
  const Duration deadline = world.time.elapsed() + 12h;
  for (bool atRest = false; !atRest && world.referee.broken().empty();) {
    if constexpr (requires { people.resetBreaker(); }) people.resetBreaker();
    for (Server& server : world.servers) people.answerCall(server);
    const bool wasSettled = world.referee.whyUnsettled().empty();
    const std::int64_t before = writes();
    runFor(world, 10min);
    const std::string whyUnsettled = world.referee.whyUnsettled();
    atRest = wasSettled && whyUnsettled.empty() && writes() == before;
    world.referee.require(
        atRest || world.time.elapsed() < deadline, 10, "the fleet",
        whyUnsettled.empty() ? "the controller never stops writing" : whyUnsettled);
  }
}

void showWrites(World& world) {
  world.listeners.emplace_back([&world](const sandbox::ApiServer::Change& change, auto writer,
                                        auto) {
    if ((writer != kControllerWriter && writer != "agent") || change.plural == "leases") return;
    world.trace(fmt::format("{} {} {} {}", writer, change.after ? "writes" : "deletes",
                            change.plural, (change.after ? change.after : change.before)->text));
  });
}

void runRepairs(World& world, const ScenarioOptions& options) {
  // The time in which a budget must be met is only promised on a healthy network.
  if (!options.power || world.time.chance(0.5)) world.networkFaults = drawNetworkFaults(world.time);
  std::optional<PlannedSite> site;
  if (options.planned) site.emplace(world);
  People people(world, site ? site->rules() : "{}");
  world.hasPower = options.power;
  world.start(options.nodes);
  std::optional<GpuOperator> gpuOperator;
  if (world.time.chance(0.6)) gpuOperator.emplace(world, world.servers);
  std::optional<PowerSite> power;
  if (options.power) power.emplace(world);
  runFor(world, 2min);
  FaultInjector injector(world, people, options.planned);
  if (site) site->start();
  runFor(world, options.faultDuration);
  injector.stop();
  if (site) site->stop();
  people.allowEveryReplacement();
  if (power) power->undoEdits();
  if (world.referee.broken().empty()) settle(world, people);
  if (power) power->expectRestored();
}

// Rule 11 allows only a few seconds, which needs a healthy network. Half of the seeds have one.
void runChecks(World& world, const ScenarioOptions& options) {
  if (world.time.chance(0.5)) world.networkFaults = drawNetworkFaults(world.time);
  DeliverySite site(world);
  world.start(options.nodes / 2);
  site.scheduleEvents(options.nodes - (options.nodes / 2), options.faultDuration);
  runFor(world, options.faultDuration);
  if (world.referee.broken().empty()) settle(world, site);
}

void runSlurm(World& world, const ScenarioOptions& options) {
  SlurmSite site(world, options.nodes);
  if (options.showWrites) site.showUpdates();
  runFor(world, 2min);
  site.startFaults();
  runFor(world, options.faultDuration);
  if (world.referee.broken().empty()) settle(world, site);
}

}  // namespace

Outcome runScenario(std::uint64_t seed, const ScenarioOptions& options,
                    std::function<void(std::string_view)> tracer) {
  World world(seed, std::move(tracer));
  if (options.showWrites) showWrites(world);
  if (options.checks) {
    runChecks(world, options);
  } else if (options.slurm) {
    runSlurm(world, options);
  } else {
    runRepairs(world, options);
  }
  return {world.referee.broken(), world.referee.counts(), world.time.elapsed()};
}

}  // namespace farrier::sim
