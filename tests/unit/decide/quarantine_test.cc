#include "unit/decide/world.h"
#include "view/node_state.h"

namespace farrier::testing {
namespace {

using Quarantine = World;

TEST_F(Quarantine, FollowsAnApprovalThatNeverComes) {
  policy.value().mode = Mode::Approve;
  fault();
  pass(72h);
  expectQuarantined("Gave up waiting for approval");
  const Reason reason = gpuNode.value().status.reason;
  EXPECT_EQ(reason.code, "TimedOut");
  EXPECT_EQ(reason.arguments.at("forWhatCode"), "WaitingForApproval");
  EXPECT_THAT(evicted, IsEmpty());
}

TEST_F(Quarantine, FollowsARebootThatNeverChangesTheBootId) {
  fault();
  runTo(Step::Reboot);
  agentSays(OrderOutcome::Started);
  pass(30min);
  expectQuarantined("new boot id");
  pass(24h);
  EXPECT_THAT(orderIds, SizeIs(1));
}

TEST_F(Quarantine, FollowsAFailedRebootCommand) {
  fault();
  runTo(Step::Reboot);
  agentSays(OrderOutcome::Failed);
  expectQuarantined("could not reboot the node: its words");
}

TEST_F(Quarantine, FollowsANodeThatIsNeverReady) {
  fault();
  runTo(Step::Reboot);
  reboot();
  setCondition("False", "Ready");
  pass(15min);
  expectQuarantined("to be Ready");
}

TEST_F(Quarantine, FollowsAFailedTestWithThePolicysOwnAdvice) {
  rules().mappings[0].notifyTestFailureMessage = "Return the tray.";
  setCondition("True");
  runTo(Step::Test);
  endTestPod(
      R"({"verdict": "Failed", "gpus": [{"id": "0", "verdict": "Passed"}, {"id": "1", "verdict": "Failed", "message": "bad"}]})",
      PodPhase::Failed);
  expectQuarantined("failed on GPU 1: bad. Return the tray.");
  EXPECT_THAT(pods, SizeIs(1)) << "the pod is kept for its log";
}

TEST_F(Quarantine, FollowsATestPodThatCannotBePlacedWithNoSecondReboot) {
  fault();
  runTo(Step::Reboot);
  reboot();
  node.value().allocatable["amd.com/gpu"] = 1;
  pass(72h);
  EXPECT_EQ(phase(), NodePhase::Repairing);
  pass(2h);
  expectQuarantined("only 1 of 2 amd.com/gpu are allocatable");
  EXPECT_THAT(orderIds, SizeIs(1));
}

TEST_F(Quarantine, FollowsAFaultThatIsBackAfterTheReboot) {
  fault();
  runTo(Step::Settle);
  fault();
  expectQuarantined("Xid79 on a again");
}

TEST_F(Quarantine, FollowsAConditionThatComesBackUnderTheTestsLoad) {
  setCondition("True");
  runTo(Step::Test);
  setCondition("False");
  settle();
  setCondition("True");
  expectQuarantined("AMDGPUUnhealthy again");
}

TEST_F(Quarantine, WarnsWhenNoPolicyLetsItTaintANodeThatRegistersAgain) {
  fault("Xid54", Action::Inspect);
  runTo(Step::End);
  node = Node{.meta = {.name = "n", .uid = "node-2"}, .bootId = node.value().bootId};
  const auto before = std::exchange(policy, std::nullopt);
  settle();
  EXPECT_THAT(gpuNode.value().status.reason.text, HasSubstr("NOT tainted"));
  EXPECT_EQ(notices.back().reason, "QuarantineNotEnforced");
  policy = before;
  settle();
  EXPECT_TRUE(tainted());
  EXPECT_THAT(gpuNode.value().status.reason.text, StartsWith("The node is drained"));
  EXPECT_EQ(gpuNode.value().status.reason.code, "NoRemedyForFault");
}

TEST_F(Quarantine, ThatFormat1MarkedAsNotTaintedLosesThatMarkWithItsTaint) {
  fault("Xid54", Action::Inspect);
  runTo(Step::End);
  const JsonDocument stored = json(R"({"status": {"reason":
    "It registered again and is NOT tainted, since no policy allows that. It is broken."}})");
  gpuNode.value().status.reason = fromJson<GpuNode>(stored.root()).status.reason;
  settle();
  EXPECT_EQ(gpuNode.value().status.reason.text, "It is broken.");
}

TEST_F(Quarantine, APersonsReleaseOutlivesThePolicy) {
  rules().mappings = {{.nodeCondition = "Bad"}};
  setCondition("True", "Bad");
  settle();
  personUntaints();
  settle();
  const auto before = std::exchange(policy, std::nullopt);
  settle();
  policy = before;
  settle();
  EXPECT_FALSE(tainted());
}

TEST_F(Quarantine, DoesNotFollowAPersonsOwnTestButTheFailureIsShown) {
  tests.push_back(
      {.meta = {.name = "mine", .uid = "t", .createdAt = now}, .spec = {.nodeName = "n"}});
  settle();
  endTestPod(R"({"verdict": "Failed", "gpus": [{"id": "0", "verdict": "Failed"}]})",
             PodPhase::Failed);
  settle();
  EXPECT_THAT(gpuNode.value().status.reason.text, StartsWith("The node failed GpuTest mine"));
  EXPECT_EQ(notices.back().reason, "TestFailed");
  EXPECT_FALSE(view::isHealthUnknown(gpuNode.value()));

  agentAlive = false;
  pass(20min);
  EXPECT_EQ(gpuNode.value().status.reason.code, "ManualTestFailed");
  EXPECT_TRUE(view::isHealthUnknown(gpuNode.value())) << "the failure must not hide a silent agent";
}

TEST_F(Quarantine, FollowsAConditionThatNeverClears) {
  setCondition("True");
  runTo(Step::Settle);
  pass(11min);
  expectQuarantined("AMDGPUUnhealthy to clear");
}

TEST_F(Quarantine, FollowsACrashThatWipesTheLogDuringValidation) {
  fault();
  runTo(Step::Settle);
  reboot();
  expectQuarantined("rebooted by itself");
}

TEST_F(Quarantine, TakesThePlaceOfARebootThatCannotHelp) {
  fault("Xid54", Action::Inspect);
  runTo(Step::End);
  expectQuarantined("a reboot cannot fix Xid54 on a. Advice.");
  EXPECT_THAT(evicted, ElementsAre("job"));
  EXPECT_THAT(orderIds, IsEmpty());
}

TEST_F(Quarantine, EndsWithATestIfTheNodeRegistersAgainWithANewGpu) {
  auto& gpus = report.value().status.gpus;
  gpus = {{.address = "a", .serial = "A"}, {.address = "b", .serial = "B"}};
  Node fresh = node.value();
  fault("Xid54", Action::Inspect);
  runTo(Step::End);
  fresh.meta.uid = "node-2";
  node = fresh;
  pass(1h);
  EXPECT_EQ(phase(), NodePhase::Quarantined) << "the hardware is the same";

  gpus[0].serial = "C";
  runTo(Step::Test);
  EXPECT_TRUE(tainted());
  runTo(Step::End);
  EXPECT_FALSE(tainted());
}

TEST_F(Quarantine, FollowsTheDeletionOfTheRemediation) {
  fault();
  runTo(Step::Reboot);
  remediations.clear();
  expectQuarantined("was deleted");
  EXPECT_THAT(remediations, IsEmpty());
}

TEST_F(Quarantine, SurvivesTheNodeRegisteringAgain) {
  Node fresh = node.value();
  fresh.meta.uid = "node-2";
  fault();
  runTo(Step::Reboot);
  node.reset();
  settle();
  EXPECT_FALSE(repair().usesSlot());
  EXPECT_FALSE(ordered());
  pass(48h);
  node = fresh;
  settle();
  EXPECT_TRUE(tainted());
  EXPECT_EQ(phase(), NodePhase::Quarantined);
  personUntaints();
  settle();
  EXPECT_EQ(phase(), NodePhase::InService);
}

TEST_F(Quarantine, EndsWhenAPersonUntaintsUntilThereIsANewFault) {
  setCondition("True");
  runTo(Step::Settle);
  pass(1h);
  personUntaints();
  step();
  EXPECT_TRUE(last.needsConfirmation);
  pass(24h);
  EXPECT_FALSE(tainted());
  EXPECT_EQ(node.value().taintedFor, "");
  EXPECT_THAT(gpuNode.value().status.reason.text,
              HasSubstr("although it still has condition AMDGPUUnhealthy"));
  fault();
  settle();
  EXPECT_TRUE(tainted());
}

}  // namespace
}  // namespace farrier::testing
