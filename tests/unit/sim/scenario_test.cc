// Here so that the sanitizers see the whole controller and agent at work. The many seeds are in
// programs/simulation_test.cc.
#include "sim/run/scenario.h"

#include <nlohmann/json.hpp>

#include "sim/run/world.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

TEST(Scenario, OneSeedGivesOneTrace) {
  const auto traceOf = [](std::uint64_t seed) {
    std::string trace;
    EXPECT_EQ(
        sim::runScenario(seed, {6, 30min}, [&](std::string_view line) { trace += line; }).broken,
        "");
    return trace;
  };
  const std::string first = traceOf(1);
  EXPECT_THAT(first, HasSubstr("Tainted"));
  EXPECT_TRUE(traceOf(2) != first);
  EXPECT_TRUE(traceOf(1) == first);
}

// Found by the simulation. The last place under maxTainted goes to a taint whose reply is lost.
// While the watch of Nodes lags, a person holds that node, so its next decision claims nothing. The
// seeds vary the lag.
TEST(Scenario, ATaintWhoseReplyWasLostStillCountsAgainstMaxTainted) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    sim::World world(seed, {});
    world.create(
        FleetPolicy::kResource, {"p"},
        {{"spec",
          {{"mode", "Approve"},
           {"remediation",
            {{"enable", true}, {"maxTainted", 3}, {"breaker", {{"threshold", "100%"}}}}}}}});
    world.start(4);
    world.time.runFor(2min);
    const auto isTainted = [&](std::size_t index) {
      return world.state.nodes.at(world.servers.at(index).name).isTainted();
    };
    const auto breakServer = [&](std::size_t index) {
      world.servers.at(index).addDefect({.symptom = sim::Defect::Symptom::RebootLine});
    };
    breakServer(0);
    breakServer(1);
    world.time.runFor(1min);

    breakServer(2);
    const std::string third = world.servers.at(2).name;
    world.time.runFor(1min, [&] { return !world.state.reports.at(third).status.faults.empty(); });
    world.networkFaults = {.lostReply = 1, .watchStall = 1};
    world.time.runFor(1min, [&] { return isTainted(2); });
    world.networkFaults = {};
    world.patch(GpuNode::kResource, {third}, {{"spec", {{"hold", Json::object()}}}});
    breakServer(3);
    world.time.runFor(2min);

    EXPECT_TRUE(isTainted(0) && isTainted(1) && isTainted(2)) << "seed " << seed;
    EXPECT_FALSE(isTainted(3)) << "seed " << seed;
  }
}

TEST(Scenario, APauseStopsEvictionsBeforeTheWatchShowsIt) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    sim::World world(seed, {});
    world.create(FleetPolicy::kResource, {"p"},
                 {{"spec", {{"mode", "Auto"}, {"remediation", {{"enable", true}}}}}});
    world.create(sim::kDisruptionBudget, {"all", "default"}, {{"spec", Json::object()}});
    world.start(1);
    world.time.runFor(5min);
    sim::Server& server = world.servers.front();
    server.addDefect({.symptom = sim::Defect::Symptom::ResetLine});
    world.time.runFor(1min);
    const std::size_t pods = world.state.podsOn(server.name).size();
    ASSERT_EQ(world.state.remediations.at(server.name + "-1").status.step, Step::Drain);

    world.networkFaults = {.watchStall = 1};
    const Json paused{{"spec", {{"pause", Json::object()}}}};
    world.create(FleetState::kResource, {FleetState::kName}, paused);
    world.patch(FleetState::kResource, {FleetState::kName}, paused);
    world.networkFaults = {};
    world.time.runFor(1s);
    world.remove(sim::kDisruptionBudget, {"all", "default"});
    world.time.runFor(2min);

    EXPECT_THAT(world.state.podsOn(server.name), SizeIs(pods)) << "seed " << seed;
  }
}

TEST(Scenario, RepairsUnderSlurmKeepEveryRule) {
  std::map<std::string, std::int64_t> counts;
  // So short a scenario may have no repair that runs to its end, so the seeds go on until one has.
  for (std::uint64_t seed = 1; seed <= 10 && counts["returns to service"] == 0; ++seed) {
    const sim::Outcome outcome =
        sim::runScenario(seed, {.nodes = 6, .faultDuration = 40min, .slurm = true});
    EXPECT_EQ(outcome.broken, "") << seed;
    for (const auto& [what, count] : outcome.counts) counts[what] += count;
  }
  EXPECT_GT(counts["returns to service"], 0);
}

TEST(Scenario, ADeliveryAndIdleChecksKeepEveryRule) {
  const sim::Outcome outcome = sim::runScenario(1, {8, 40min, true});
  EXPECT_EQ(outcome.broken, "");
  EXPECT_GT(outcome.counts.at("releases from intake"), 0);
}

TEST(Scenario, ControllersThatRestartInADaysBurnInLoseNothing) {
  sim::World world(1, {});
  world.create(
      FleetPolicy::kResource, {"p"},
      {{"spec", {{"mode", "Auto"}, {"intake", {{"enable", true}, {"recipe", "burnin-24h"}}}}}});
  world.workloads.onlySubmitted = true;
  world.start(0);
  const std::string name = world.addServer(sim::Server::Entry::Labelled).name;
  const auto crashFor = [&](Duration downtime) {
    for (const std::size_t replica : {0U, 1U}) world.crashController(replica, downtime);
  };
  world.time.runFor(12h);
  const Intake before = world.state.gpuNodes.at(name).status.intake.value();
  crashFor(10min);
  world.time.runFor(11h);
  EXPECT_TRUE(world.state.gpuNodes.at(name).status.intake == before);
  // They are away when it ends, and until long after its deadline.
  crashFor(12h);
  world.time.runFor(12h + 5min);

  const Intake after = world.state.gpuNodes.at(name).status.intake.value();
  EXPECT_TRUE(after.hasPassed() && after.failures.empty()) << after.reason.text;
  EXPECT_EQ(after.burnIn.value().test, before.burnIn.value().test);
  EXPECT_EQ(world.referee.counts().at("burn-ins"), 1);
  EXPECT_EQ(world.state.nodes.at(name).label("node-role"), "production");
}

}  // namespace
}  // namespace farrier::testing
