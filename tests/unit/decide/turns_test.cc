#include "base/text.h"
#include "decide/limits/replacements.h"
#include "decide/maintenance/roll.h"
#include "sim/roll/roll_study.h"
#include "support/helpers.h"
#include "support/manual_loop.h"

namespace farrier::testing {
namespace {

class Turns : public ::testing::Test {
 protected:
  using State = decide::Candidate::State;

  /// Each node has the job of that name, or none.
  void fleetOf(const std::map<std::string, std::string>& jobs) {
    for (const auto& [name, job] : jobs) {
      maintenance.nodeNames.push_back(name);
      nodes[name].letJobsFinish = 1h;
      if (!job.empty()) nodes[name].jobs = {{job, kEpoch - 1h, true}};
    }
  }
  void decideOnce() {
    const decide::MaintenanceInputs inputs{
        .whyUnfit = [](const std::string&) { return ""; },
        .candidate = [this](const std::string& name) { return nodes.at(name); }};
    maintenance.status = decide::decideMaintenance(maintenance, inputs, now).status;
  }
  /// Decides, taints the nodes that have a turn, and decides again.
  void advance() {
    for (int round = 0; round < 2; ++round) {
      decideOnce();
      for (const MaintenanceTurn& turn : maintenance.status.turns)
        nodes[turn.node].state = std::max(nodes[turn.node].state, State::KeptOff);
    }
  }
  /// A node that may be drained has a star.
  std::string turns() const {
    std::vector<std::string> names;
    names.reserve(maintenance.status.turns.size());
    for (const MaintenanceTurn& turn : maintenance.status.turns)
      names.push_back(turn.node + (turn.mayDrain ? "*" : ""));
    return join(names, " ");
  }

  Time now = kEpoch;
  Maintenance maintenance;
  std::map<std::string, decide::Candidate> nodes;
};

TEST_F(Turns, GoToIdleNodesFirstAndThenToAllTheNodesOfOneJob) {
  fleetOf({{"a", "small"}, {"b", "large"}, {"c", ""}, {"d", "large"}, {"e", ""}});
  advance();
  EXPECT_EQ(turns(), "c*");
  nodes["c"] = {State::Done};
  advance();
  EXPECT_EQ(turns(), "e*");
  nodes["e"] = {State::Working};
  advance();
  EXPECT_EQ(turns(), "e* b d");
  nodes["e"] = {State::Done};
  now += 59min;
  advance();
  EXPECT_EQ(turns(), "b d");
  now += 1min;
  advance();
  EXPECT_EQ(turns(), "b* d");
}

TEST_F(Turns, AJobThatHasRestartedIsWaitedForAndGoesLast) {
  fleetOf({{"a", "train"}, {"b", "zother"}, {"c", "zother"}, {"d", "web"}});
  advance();
  now += 1h;
  nodes["b"] = nodes["c"] = {State::Done};
  nodes["a"].jobs = {{"zother", now, true}};
  advance();
  EXPECT_EQ(turns(), "d");
  nodes["d"] = {State::Done};
  now += 1000h;
  advance();
  EXPECT_EQ(turns(), "a");
  now += 1000h;
  advance();
  EXPECT_EQ(turns(), "a");
  nodes["a"].jobs.clear();
  advance();
  EXPECT_EQ(turns(), "a*");
}

TEST_F(Turns, ANodeThatDoesTheWorkInItsOwnRepairHoldsTheNextOneBackUntilItsTest) {
  fleetOf({{"a", ""}, {"b", ""}});
  advance();
  nodes["a"] = {State::Unavailable};
  advance();
  ASSERT_EQ(turns(), "b*");
  nodes["a"] = {State::Working};
  advance();
  EXPECT_EQ(turns(), "b a");
  nodes["a"] = {State::Failed};
  advance();
  EXPECT_EQ(turns(), "");
  EXPECT_EQ(maintenance.status.phase, MaintenancePhase::Stopped);
}

TEST_F(Turns, APermissionToDrainIsNotPassedOnByTheWriteThatTakesItBack) {
  fleetOf({{"a", ""}, {"b", ""}});
  advance();
  maintenance.status.turns.push_back({"b", now});
  maintenance.status.waiting.clear();
  nodes["b"].state = State::KeptOff;
  nodes["a"].jobs = {{"late", now}};
  decideOnce();
  EXPECT_EQ(turns(), "a b");
  decideOnce();
  EXPECT_EQ(turns(), "a b*");
}

TEST_F(Turns, AStatusFromALaterReleaseIsLeftAlone) {
  maintenance = fromJson<Maintenance>(
      json(
          R"({"spec": {"nodeNames": ["a"], "action": "Reboot"}, "status": {"phase": "Rehearsing"}})")
          .root());
  advance();
  EXPECT_FALSE(maintenance.status.startedAt || maintenance.mayGoOn());
}

TEST(RollStudy, FarrierInterruptsNoJobTwiceAndNameOrderDoes) {
  const sim::RollOptions options{
      .nodes = 150, .maxUnavailable = 8, .letJobsFinish = 1h, .jobLength = 6h};
  EXPECT_EQ(sim::rollAsFarrier(options).mostForOneJob, 1);
  EXPECT_GT(sim::rollInNameOrder(options).mostForOneJob, 1);
}

TEST(Replacements, OneNewNodeOfThePoolStandsForEachOrder) {
  const FleetPolicy policy{.meta = {.name = "p"}};
  const GpuNode old{.status = {.replacements = {{"old-1", "p", kEpoch, "boot", {"S1"}, true}}}};
  decide::Replacements replacements;
  replacements.observe({.name = "old", .gpuNode = &old});
  const NodeReport report{
      .status = {.bootId = "new", .gpus = {{.serial = "S1"}, {.serial = "S2"}}}};
  const auto factsOf = [&](const std::string& name, Duration age) {
    const Node node{.meta = {.createdAt = kEpoch + age}, .bootId = "new"};
    return replacements.load({.name = name, .node = &node, .report = &report, .policy = &policy},
                             kEpoch + 9h);
  };
  EXPECT_EQ(factsOf("earlier", -1min).replaces, "");
  EXPECT_EQ(factsOf("much-later", 8h).replaces, "");
  EXPECT_EQ(factsOf("first", 5min).replaces, "old-1");
  EXPECT_THAT(factsOf("first", 5min).returnedGpus, ElementsAre("S1"));
  const GpuNode first{.status = {.replaces = "old-1"}};
  replacements.observe({.name = "first", .gpuNode = &first});
  EXPECT_EQ(factsOf("first", 5min).replaces, "old-1");
  EXPECT_EQ(factsOf("second", 6min).replaces, "");
}

}  // namespace
}  // namespace farrier::testing
