// A node's side of FabricTests: in intake, in idle checks, and for a person.

#include "decide/fabric/isolation.h"
#include "decide/fabric/membership.h"
#include "decide/limits/test_scheduler.h"
#include "unit/decide/fabric_bed.h"
#include "unit/decide/newcomer.h"

namespace farrier::testing {
namespace {

template <class Base>
class WithPeers : public Base {
 protected:
  void offer(const std::string& name, bool proven) {
    this->settle();
    const decide::Snapshot seen = this->snapshot();
    GpuNodeStatus status = seen.gpuNode->status;
    if (status.intake) {
      status.intake->step = IntakeStep::Fabric;
      if (!seen.policy->intake.fabric.test.isCollective())
        status.intake->rails = {"mlx5_0/1", "mlx5_1/1"};
    }
    decide::FabricPeer& peer = peers_.emplace_back(decide::testUsageOf(seen, status).peer.value());
    peer.name = name;
    peer.isProven = proven;
    this->testAvailability.peers.push_back(&peer);
  }

  /// Runs the FabricTest that the node has joined. The second rail of `slow` is slow.
  void play(const std::string& slow = "", const std::string& hung = "") {
    this->settle();
    ASSERT_FALSE(this->fabricTests.empty() || this->fabricTests.back().status.verdict);
    FabricBed bed(this->fabricTests.back(), this->now);
    bed.share = [&](const Trial&, const std::string& name, const std::string& path) {
      return name == slow && (path == "mlx5_1/1" || path == "rail 1") ? 96.0 / 391 : 1.0;
    };
    bed.hang = {hung};
    this->fabricTests.back().status = bed.runToEnd();
    this->now = bed.now;
    this->settle();
  }

 private:
  std::list<decide::FabricPeer> peers_;
};

class Fabric : public WithPeers<Newcomer> {
 protected:
  Fabric() { wanted().fabric.enable = true; }
};

TEST_F(Fabric, ARailThatIsSlowWithOnePartnerAndNotAnotherIsGood) {
  offer("bad", false);
  offer("good", false);
  endBurnIn();
  const FabricTestSpec& spec = fabricTests.back().spec;
  EXPECT_THAT(spec.nodeNames, ElementsAre("n", "bad", "good"));
  EXPECT_THAT(spec.rails, ElementsAre("mlx5_0/1", "mlx5_1/1"));
  EXPECT_EQ(spec.minBandwidth, 380);
  play("bad");
  EXPECT_THAT(intake().reason.text, HasSubstr("stays in intake as a partner"));
  pass(1h);
  expectInProduction();
  EXPECT_THAT(intake().failures, IsEmpty());
}

TEST_F(Fabric, ARailThatIsSlowWithTwoGoodPartnersIsBlamed) {
  offer("one", true);
  offer("two", true);
  endBurnIn();
  play("n");
  expectQuarantined("Rail", "rail mlx5_1/1 reached only 96 Gb/s with one and two");

  testAvailability.peers.clear();
  ask(IntakeAction::Retry);
  pass(24h);
  EXPECT_TRUE(staged());
  EXPECT_THAT(intake().reason.text, HasSubstr("failed before, and this time was not tested"));
  EXPECT_FALSE(intake().hasPassed());
  ask(IntakeAction::Approve);
  expectInProduction();
}

TEST_F(Fabric, ACollectivePassesOrBlamesANodeAsPerftestDoes) {
  wanted().fabric.test.recipe = FabricRecipe::Collective;
  offer("one", true);
  offer("two", true);
  endBurnIn();
  play("n");
  expectQuarantined("Rail", "rail 1 reached only");
  ask(IntakeAction::Retry);
  play();
  expectInProduction();
}

// Found by the simulation.
TEST(FabricIsolation, APartnerThatPassedOnlyAfterwardsProvesNothing) {
  const auto slow = [](const char* side, const char* partner, std::int64_t round) {
    return decide::SideOutcome{side, partner, round, 0, {{"rail", {}, "slow"}}};
  };
  const decide::Isolation found(
      {{"a"}, {"mended"}, {"other"}},
      {slow("a", "mended", 1), slow("a", "mended", 2), {"mended", "other", 3, 0, {{"rail"}}}}, {});
  EXPECT_FALSE(found.isAtFault(found.cases().front(), "rail"));
}

TEST_F(Fabric, ThePolicysOwnRetryDoesNotLetABadRailByForWantOfAPartner) {
  wanted().onFailure = {IntakeAction::Retry, IntakeAction::Quarantine};
  offer("one", true);
  endBurnIn();
  testAvailability.peers.clear();
  play("n");
  expectQuarantined("Rail", "it cannot be tested again");
}

TEST_F(Fabric, WithOnlyOnePartnerItSaysThatItCannotTellWhichEnd) {
  wanted().onFailure = {IntakeAction::Repair};
  offer("only", false);
  endBurnIn();
  play("only");
  expectQuarantined("RailUnclear", "the cause may be either node");
  EXPECT_EQ(phase(), NodePhase::Quarantined);
  EXPECT_THAT(remediations, IsEmpty());
}

TEST_F(Fabric, ANodeIsNotRepairedForASwitch) {
  wanted().onFailure = {IntakeAction::Repair};
  offer("one", false);
  endBurnIn();
  FabricTestStatus& status = fabricTests.back().status;
  status.verdict = Verdict::Failed;
  status.findings = {{Culprit::Switch, {"n", "one"}, "it is the switch"}};
  expectQuarantined("Switch", "it is the switch");
  EXPECT_THAT(remediations, IsEmpty());
}

TEST_F(Fabric, ANodeWithNoPeerIsNotTestedAndSaysSo) {
  testAvailability.partnersToCome = 1;
  endBurnIn();
  pass(59min);
  EXPECT_TRUE(staged());
  pass(1min);
  expectInProduction();
  EXPECT_THAT(intake().reason.text, HasSubstr("The fabric was not tested"));
}

TEST_F(Fabric, ThatIsRequiredHoldsANodeWithNoPeer) {
  wanted().fabric.required = true;
  endBurnIn();
  expectQuarantined("NoPartner", "not tested");
}

TEST_F(Fabric, ATestThatCannotRunIsNoPass) {
  offer("partner", true);
  endBurnIn();
  play("", "partner");
  expectQuarantined("Inconclusive", "could not run");
}

TEST_F(Fabric, ANodeBeginsNoTestWhileItsPeersHaveOne) {
  offer("partner", true);
  testAvailability.isFabricBusy = true;
  endBurnIn();
  pass(3h);
  EXPECT_TRUE(staged() && fabricTests.empty());
  testAvailability.isFabricBusy = false;
  play();
  expectInProduction();
}

TEST_F(Fabric, AnApprovedNodeLeavesOnlyOnceItIsNoPartner) {
  wanted().needsApproval = true;
  endBurnIn();
  fabricTests.push_back({{"theirs"}, {.provenNodes = {"n"}, .purpose = FabricPurpose::Intake}});
  ask(IntakeAction::Approve);
  EXPECT_TRUE(staged());
  fabricTests.back().status.verdict = Verdict::Passed;
  expectInProduction();
}

class IdleFabric : public WithPeers<World> {
 protected:
  IdleFabric() {
    pods.clear();
    policy.value().idleChecks.enable = policy.value().idleChecks.fabric.enable = true;
    for (const char* name : {"one", "two", "three"}) offer(name, false);
  }
  void passOwnCheck() {
    pass(10min + 2s);
    EXPECT_THAT(fabricTests, IsEmpty());
    now += 30s;
    endTestPod();
    settle();
  }
};

TEST_F(IdleFabric, FollowsTheNodesOwnCheckOnceEachInterval) {
  passOwnCheck();
  play("two");
  pass(23h);
  EXPECT_THAT(fabricTests, SizeIs(1));
  EXPECT_EQ(phase(), NodePhase::InService);
  EXPECT_THAT(remediations, IsEmpty());
}

TEST_F(IdleFabric, TakesOutOnlyTheNodeThatItBlames) {
  passOwnCheck();
  play("n");
  EXPECT_THAT(gpuNode.value().status.idleCheck.value().failure.value().message,
              HasSubstr("Rail 1 reached only"));
  EXPECT_TRUE(tainted());
}

TEST_F(IdleFabric, DoesNotBeginWhileAJobWaits) {
  testAvailability.isFabricBusy = true;
  passOwnCheck();
  waiting = {.name = "job", .blockedFrom = now};
  testAvailability.isFabricBusy = false;
  pass(1h);
  EXPECT_THAT(fabricTests, IsEmpty());
}

class Seated : public World {
 protected:
  Seated() {
    pods.clear();
    settle();
    FabricTest& test = fabricTests.emplace_back(Meta{"theirs"}, FabricTestSpec{{"n", "m"}});
    test.status.trials = {{.round = 1, .nodes = {"n", "m"}}};
    tests.push_back({{.name = test.testOf(0, 0), .uid = "t", .createdAt = now},
                     {.nodeName = "n",
                      .recipe = std::string(kCollectiveRecipe),
                      .purpose = TestPurpose::Fabric,
                      .seat = FabricSeat{"theirs", 0, 2, 0, "meeting"}}});
  }
  std::string obstacle() { return decide::obstacleToTrial(snapshot(), fabricTests.front(), now); }
  bool hasTestPod() const {
    return std::ranges::any_of(pods, [](const Pod& pod) { return pod.test.has_value(); });
  }
};

TEST_F(Seated, NoPodBeginsOnANodeThatRunsAJob) {
  addPod("job").usesGpu = true;
  settle();
  EXPECT_FALSE(hasTestPod());
  EXPECT_EQ(obstacle(), "a job is using its GPUs");
}

TEST_F(Seated, ThePodGivesWayToAJobThatWaits) {
  settle();
  ASSERT_TRUE(hasTestPod());
  waiting = {.name = "job", .blockedFrom = now};
  settle();
  EXPECT_FALSE(hasTestPod());
  EXPECT_EQ(obstacle(), "job could use the node");
}

TEST_F(Seated, ThePodEndsWithItsFabricTest) {
  settle();
  fabricTests.clear();
  settle();
  EXPECT_TRUE(tests.empty() && pods.empty());
}

TEST_F(Seated, AFailureInAPersonsTestTakesNoNodeOut) {
  settle();
  endTestPod(R"({"verdict": "Failed", "gpus": [{"id": "rail 0", "verdict": "Failed"}]})");
  pass(1h);
  EXPECT_EQ(phase(), NodePhase::InService);
  EXPECT_THAT(histories, IsEmpty());
}

TEST_F(Seated, ANodeIsInOneTrialAtATime) {
  tests.clear();
  EXPECT_EQ(obstacle(), "");
  fabricTests.push_back(fabricTests.front());
  fabricTests.back().meta.name = "another";
  EXPECT_EQ(obstacle(), "another test needs its GPUs");
}

TEST(Peers, AreThoseAtTheFabricStepAndTheProvenThatAwaitApproval) {
  const FleetPolicy policy{.meta = {"p"}, .intake = {.fabric = {.enable = true}}};
  const Node node;
  decide::TestScheduler scheduler;
  const auto put = [&](const char* name, Intake intake) {
    GpuNode gpuNode;
    intake.policy = "p";
    intake.rails = {"r"};
    gpuNode.status.intake = std::move(intake);
    scheduler.observe({.name = name, .node = &node, .gpuNode = &gpuNode, .policy = &policy});
  };
  const Pairing passed{.rails = {{"r", Verdict::Passed}}, .endedAt = kEpoch};
  put("seeker", {.step = IntakeStep::Fabric});
  put("other", {.step = IntakeStep::Fabric});
  put("proven", {.step = IntakeStep::Approval, .pairings = {passed}});
  put("untested", {.step = IntakeStep::Approval});
  put("held", {.step = IntakeStep::Quarantined, .pairings = {passed}});
  std::vector<std::string> names;
  for (const decide::FabricPeer* peer : scheduler.load("seeker").peers) names.push_back(peer->name);
  EXPECT_THAT(names, ElementsAre("other", "proven"));
  EXPECT_FALSE(scheduler.load("seeker").isFabricBusy);
  put("other", {.step = IntakeStep::Fabric, .fabricTest = "test"});
  EXPECT_TRUE(scheduler.load("seeker").isFabricBusy);
}

}  // namespace
}  // namespace farrier::testing
