#include "view/overview.h"

#include "support/helpers.h"
#include "support/manual_loop.h"
#include "view/timeline.h"
#include "view/why_no_action.h"

namespace farrier::testing {
namespace {

GpuNode nodeThatNeeds(const std::string& name, NodePhase phase, const std::string& attention) {
  GpuNode gpuNode{.meta = {name}, .status = {phase, {.text = "Because."}}};
  gpuNode.status.attention = attention;
  return gpuNode;
}

TEST(Overview, LeadsWithWhatAPersonsWordWouldSetGoing) {
  const GpuNode fine = nodeThatNeeds("a", NodePhase::InService, "");
  const GpuNode broken = nodeThatNeeds("b", NodePhase::Quarantined, "Quarantined");
  const GpuNode waiting = nodeThatNeeds("c", NodePhase::Repairing, "ApprovalNeeded");
  const GpuNode observed{
      .meta = {"0"},
      .status = {.reason = {.code = "RepairProposed", .text = "Would taint."}, .incidents = 1}};
  const FleetState state{.spec = {Hold{"rollout"}}};
  const view::Fleet fleet{.state = &state, .nodes = {&observed, &fine, &broken, &waiting}};
  std::vector<std::string> commands;
  for (const view::ActionItem& call : view::actionItemsIn(fleet))
    commands.push_back(call.next.front().command);
  EXPECT_THAT(commands, ElementsAre("farrier resume", "farrier approve c", "farrier explain b",
                                    "kubectl cordon 0"));
  EXPECT_THAT(
      view::describe(fleet, kEpoch),
      StartsWith("Needs a person (4)\n  fleet (FleetPaused): The fleet is PAUSED: rollout."));
  EXPECT_THAT(view::describe({.nodes = {&fine}}, kEpoch), StartsWith("Nothing needs a person.\n"));
}

TEST(Overview, AHoldHidesNoFaultAndADeletedNodeIsNotInService) {
  GpuNode gpuNode{
      .meta = {"n"},
      .spec = {.hold = Hold()},
      .status = {.reason = {.code = "RepairProposed", .text = "Would taint."}, .incidents = 1}};
  EXPECT_EQ(view::actionItemsIn({.nodes = {&gpuNode}}).at(0).next.front().command,
            "kubectl cordon n");
  gpuNode.status.nodeDeletedAt = kEpoch;
  EXPECT_TRUE(view::isShown(gpuNode));
  gpuNode.spec.hold.reset();
  EXPECT_FALSE(view::isShown(gpuNode));
}

TEST(Overview, ANodeInIntakeGetsIntakesCommands) {
  GpuNode gpuNode = nodeThatNeeds("n", NodePhase::Staging, "ApprovalNeeded");
  gpuNode.status.intake = Intake{IntakeStep::Approval};
  const FleetPolicy policy{.mode = Mode::Auto, .intake = {.enable = true}};
  EXPECT_EQ(view::nextStepsFor(gpuNode, &policy).front().command, "farrier intake approve n");
}

std::vector<std::string> commandsIn(const std::vector<view::NextStep>& steps) {
  std::vector<std::string> commands(steps.size());
  std::ranges::transform(steps, commands.begin(), &view::NextStep::command);
  return commands;
}

TEST(NextSteps, LeaveOutWhatThePolicyRefusesAndWhatHasBeenDone) {
  FleetPolicy policy{.mode = Mode::Auto, .intake = {.enable = true}};
  GpuNode gpuNode = nodeThatNeeds("n", NodePhase::Quarantined, "Quarantined");
  const auto offered = [&] { return commandsIn(view::nextStepsFor(gpuNode, &policy)); };
  EXPECT_THAT(offered(), ElementsAre("farrier rma n", "farrier release n --untested"));
  policy.remediation.enable = true;
  gpuNode.status.rmaSince = kEpoch;
  EXPECT_THAT(offered(), ElementsAre("farrier retry n", "farrier release n --untested"));

  gpuNode.status.rmaSince.reset();
  gpuNode.status.intake = Intake{IntakeStep::Quarantined};
  EXPECT_THAT(offered(), Contains("farrier intake repair n"));
  policy.remediation.enable = false;
  EXPECT_THAT(offered(), ElementsAre("farrier intake retry n", "farrier rma n"));
  gpuNode.status.intake = Intake{IntakeStep::Repair};
  gpuNode.status.attention = "KeptOff";
  EXPECT_THAT(offered(), IsEmpty()) << "a node in intake cannot be released";
}

TEST(NextSteps, APowerProblemComesAfterTheRepairsOwnAdvice) {
  view::NodeDetail detail{nodeThatNeeds("n", NodePhase::Repairing, "")};
  detail.gpuNode.status.power = PowerTwin{.problems = {"A cap was refused."}};
  EXPECT_THAT(commandsIn(view::nextStepsFor(detail)),
              ElementsAre("farrier explain n --watch", "farrier hold n", "farrier power n"));
}

TEST(WhyNoAction, NameWhatStandsInTheWayOfEachJob) {
  view::NodeDetail detail{nodeThatNeeds("n", NodePhase::InService, "")};
  const auto why = [&](const std::string& subject) {
    const auto reasons = view::whyNoAction(detail);
    return std::map(reasons.begin(), reasons.end()).at(subject);
  };
  for (const char* subject : {"repair", "intake", "tests", "power"})
    EXPECT_THAT(why(subject), HasSubstr("no FleetPolicy selects"));
  EXPECT_EQ(view::nextStepsFor(detail).front().command, "farrier init");

  detail.gpuNode.status.policy = "p";
  FleetPolicy& policy =
      detail.policy.emplace(FleetPolicy{.meta = {"p"}, .remediation = {.enable = true}});
  EXPECT_THAT(why("repair"), HasSubstr("policy p is in mode Observe"));
  EXPECT_THAT(why("tests"), HasSubstr("does not enable idleChecks"));
  policy.mode = Mode::Approve;
  EXPECT_THAT(why("repair"), HasSubstr("wait for `farrier approve`"));
  detail.fleet.status.breakers = {{"p"}};
  EXPECT_THAT(why("repair"), HasSubstr("breaker has tripped"));
  EXPECT_EQ(view::nextStepsFor(detail).front().command, "farrier reset-breaker p");
  detail.fleet.spec.pause.emplace();
  EXPECT_THAT(why("repair"), HasSubstr("paused"));
}

TEST(Timeline, OutlastsTheRemediationsAndTellsNothingTwice) {
  view::NodeDetail detail{nodeThatNeeds("n", NodePhase::InService, "")};
  detail.gpuNode.status.history = {{"n-1", kEpoch, "Succeeded", {"Xid48"}},
                                   {"n-2", kEpoch + 2h, "Succeeded", {"Xid79"}}};
  detail.incidents = {
      {.meta = {"n-2"},
       .status = {.steps = {{Step::Detect, kEpoch + 1h}, {Step::Taint, kEpoch + 1h}}}}};
  std::vector<std::string> titles;
  for (const view::Moment& moment : view::timelineOf(detail)) titles.push_back(moment.title);
  EXPECT_THAT(titles, ElementsAre("Taint", "Detect", "Succeeded", "First seen"));
}

}  // namespace
}  // namespace farrier::testing
