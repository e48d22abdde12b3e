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
}

}  // namespace
}  // namespace farrier::testing
