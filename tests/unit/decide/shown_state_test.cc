// What the screens show for the statuses that the decisions really store.
#include "unit/decide/world.h"
#include "view/action_items.h"
#include "view/attention.h"
#include "view/node_state.h"
#include "view/timeline.h"

namespace farrier::testing {
namespace {

class ShownState : public World {
 protected:
  std::vector<std::string> states() {
    settle();
    return view::statesOf(gpuNode.value());
  }
  /// Such as "Quarantined critical", or empty.
  std::string call() {
    settle();
    const auto item = view::actionItemFor(gpuNode.value(), &policy.value());
    return item ? item->reason + " " + view::severityName(item->critical) : "";
  }
};

TEST_F(ShownState, ANodeThatIsNotReadyOrCordonedIsNotInService) {
  EXPECT_THAT(states(), ElementsAre("InService"));
  for (const char* status : {"False", "Unknown"}) {
    setCondition(status, "Ready");
    EXPECT_THAT(states(), ElementsAre("NotReady"));
    EXPECT_EQ(call(), "NotReady warning");
  }
  node.value().cordoned = true;
  EXPECT_THAT(states(), ElementsAre("NotReady", "Cordoned"));
  EXPECT_EQ(call(), "") << "a person is working on it";
  setCondition("True", "Ready");
  node.value().cordoned = false;
  EXPECT_THAT(states(), ElementsAre("InService"));
}

TEST_F(ShownState, ANodeIsNotReadySinceItsConditionSaysSo) {
  setCondition("Unknown", "Ready");
  now += 168h;
  settle();
  EXPECT_EQ(gpuNode.value().status.notReadySince, kEpoch);
}

TEST_F(ShownState, ABlockedDrainNeedsAPersonAlsoWhileItIsTriedAgain) {
  settle();
  budget = "The disruption budget needs its pods";
  fault();
  pass(rules().timeouts.drain + 1s);
  for (int minute = 0; minute < 45; ++minute) {
    pass(1min);
    ASSERT_EQ(call(), "DrainBlocked critical") << minute;
  }
  budget.clear();
  pass(10min);
  runTo(Step::Reboot);
  EXPECT_EQ(call(), "");
}

TEST_F(ShownState, AFaultPagesUntilTheNodeIsKeptFromNewJobs) {
  settle();
  gpuNode.value().spec.hold = Hold{"reseating"};
  EXPECT_THAT(states(), ElementsAre("OnHold"));
  fault();
  EXPECT_THAT(states(), ElementsAre("Faulty", "OnHold"));
  EXPECT_EQ(call(), "FaultObserved critical");
  node.value().cordoned = true;
  EXPECT_EQ(call(), "FaultObserved warning");
}

TEST_F(ShownState, ASilentAgentNeedsAPerson) {
  agentAlive = false;
  pass(16min);
  EXPECT_THAT(states(), ElementsAre("Unknown"));
  EXPECT_EQ(call(), "HealthUnknown warning");
}

TEST_F(ShownState, AWholeAutomaticRepairCallsNobody) {
  settle();
  fault();
  for (const Step step : {Step::Drain, Step::Reboot, Step::Test}) {
    runTo(step);
    EXPECT_EQ(states().front(), "Repairing");
    EXPECT_EQ(call(), "") << nameOf(step);
  }
}

TEST_F(ShownState, AQuarantinePagesUntilAPersonHoldsTheNode) {
  settle();
  fault("Xid64", Action::Inspect);
  settle();
  stopEvictedPods();
  EXPECT_EQ(call(), "Quarantined critical");
  gpuNode.value().spec.hold = Hold{"reseating"};
  EXPECT_EQ(call(), "Quarantined warning");
  EXPECT_THAT(states(), ElementsAre("Quarantined", "OnHold"));
  EXPECT_THAT(view::explanationOf(gpuNode.value()), StartsWith("On hold: reseating."));

  pass(1min);
  gpuNode.value().spec.hold.reset();
  pass(1min);
  gpuNode.value().spec.release = gpuNode.value().status.remediation;
  settle();
  std::vector<std::string> byPeople;
  for (const view::Moment& moment : view::timelineOf({gpuNode.value()})) {
    if (moment.kind == "Person") byPeople.push_back(moment.title);
  }
  EXPECT_THAT(byPeople, ElementsAre("Released", "Hold ended", "Hold"));

  report.value().status.faults.clear();
  EXPECT_THAT(states(), ElementsAre("Untested"));
  pass(1min);
  tests.push_back({.meta = {.name = "own", .uid = "own", .createdAt = now},
                   .spec = {.nodeName = node.value().meta.name}});
  settle();
  EXPECT_THAT(states(), ElementsAre("Untested"));
  endTestPod();
  EXPECT_THAT(states(), ElementsAre("InService"));
}

TEST_F(ShownState, APassedGpuTestDoesNotUndoWhatIntakeFound) {
  settle();
  GpuNodeStatus& status = gpuNode.value().status;
  Intake& intake =
      status.intake.emplace(Intake{.step = IntakeStep::Done, .since = now, .waived = true});
  const auto state = [&] { return view::statesOf(gpuNode.value()).front(); };
  EXPECT_EQ(state(), "Waived");
  status.retestedAt = now + 1h;
  EXPECT_EQ(state(), "InService");
  intake.failures = {{.cause = "NicMissing"}};
  EXPECT_EQ(state(), "Waived");
}

}  // namespace
}  // namespace farrier::testing
