#include "view/why_no_action.h"

#include "base/text.h"
#include "decide/commands.h"
#include "decide/situation.h"
#include "view/node_state.h"

namespace farrier::view {
namespace {

bool isBreakerTripped(const NodeDetail& detail) {
  return findBy(detail.fleet.status.breakers, &TrippedBreaker::policy,
                detail.gpuNode.status.policy) != nullptr;
}

/// Why a section of the policy can do nothing now; empty if it can.
std::string obstacleTo(const NodeDetail& detail, std::string_view section, bool enabled) {
  if (!detail.policy) return "no FleetPolicy selects the node";
  if (!enabled)
    return fmt::format("policy {} does not enable {}", detail.policy->meta.name, section);
  const std::string whyForbidden = detail.policy->whyForbids(section, enabled);
  return whyForbidden.empty() ? decide::whyPausedByPerson(&detail.gpuNode, &detail.fleet)
                              : whyForbidden;
}

std::string whyNoRepair(const NodeDetail& detail, const FleetPolicy& policy) {
  std::string obstacle = obstacleTo(detail, "remediation", policy.remediation.enable);
  if (obstacle.empty() && isBreakerTripped(detail)) obstacle = "its policy's breaker has tripped";
  if (obstacle.empty() && detail.gpuNode.status.driverUpgrade)
    obstacle = "its driver is being upgraded";
  if (!obstacle.empty())
    return fmt::format("A fault would only be recorded, because {}.", obstacle);
  if (detail.report && std::ranges::any_of(detail.report->status.faults, &Fault::needsRepair))
    return "The agent reports a fault that needs a repair, but the controller has not started one.";
  return fmt::format("{} A fault would taint the node, and {}.",
                     isHealthUnknown(detail.gpuNode) ? "Unknown health does not start a repair."
                                                     : "The node needs no repair.",
                     policy.mode == Mode::Auto ? "Farrier would repair it without asking"
                                               : "the repair would wait for `farrier approve`");
}

std::string whyNoIntake(const NodeDetail& detail, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(detail, "intake", policy.intake.enable);
  if (!obstacle.empty()) return fmt::format("Intake does not run, because {}.", obstacle);
  return fmt::format(
      "The node did not join as a new node. `farrier intake start {}` starts its intake.",
      detail.gpuNode.meta.name);
}

std::string whyNoChecks(const NodeDetail& detail, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(detail, "idleChecks", policy.idleChecks.enable);
  return obstacle.empty() ? "Idle checks begin once the node is in service."
                          : fmt::format("No idle check runs, because {}.", obstacle);
}

std::string whyNoPower(const NodeDetail& detail, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(detail, "power", policy.power.enable);
  return fmt::format("No cap is set, because {}.",
                     obstacle.empty()
                         ? "the node is reserved, or the controller has not planned its power yet"
                         : obstacle);
}

/// For a node that needs nobody.
std::vector<NextStep> usualSteps(const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  const std::string& name = detail.gpuNode.meta.name;
  const NextStep watch{fmt::format("farrier explain {} --watch", name),
                       "shows each change as it happens"};
  if (status.nodeDeletedAt) return {{"farrier status", "lists the nodes that are left"}};
  if (status.phase != NodePhase::InService) {
    return {watch, {"farrier hold " + name, "stops Farrier from changing the node any further"}};
  }
  if (status.cordoned) return {{"kubectl uncordon " + name, "lets the node take new jobs again"}};
  const auto states = statesOf(detail.gpuNode);
  if (!detail.policy && !contains(states, "Untested"))
    return {{"farrier init", "prints a policy that only observes"}};
  if (contains(states, "Waived") && detail.policy &&
      decide::checkIntakePolicy(*detail.policy, IntakeAction::Start))
    return {{"farrier intake start " + name, "takes the node through intake, once its jobs end"}};
  if (std::ranges::any_of(detail.tests, [](const GpuTest& test) { return !test.status.verdict; }))
    return {watch};
  return {{"farrier test " + name, "tests its GPUs once they are free, if you doubt them"}};
}

}  // namespace

std::vector<std::pair<std::string, std::string>> whyNoAction(const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  const FleetPolicy policy = detail.policy.value_or(FleetPolicy());
  const bool hasOpenRepair = !detail.incidents.empty() && detail.incidents.front().status.isOpen();
  std::vector<std::pair<std::string, std::string>> reasons;
  if (status.phase == NodePhase::InService && !hasOpenRepair)
    reasons.emplace_back("repair", whyNoRepair(detail, policy));
  if (!status.intake) reasons.emplace_back("intake", whyNoIntake(detail, policy));
  if (!status.idleCheck) reasons.emplace_back("tests", whyNoChecks(detail, policy));
  if (!status.power) reasons.emplace_back("power", whyNoPower(detail, policy));
  return reasons;
}

std::vector<NextStep> nextStepsFor(const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  const std::string& name = detail.gpuNode.meta.name;
  std::vector<NextStep> steps;
  if (detail.fleet.spec.pause) steps.push_back({"farrier resume", "ends the pause of the fleet"});
  if (isBreakerTripped(detail))
    steps.push_back({"farrier reset-breaker " + status.policy, "lets the pool's repairs continue"});
  const GpuTest* test = detail.repairTest();
  if (status.isQuarantined() && test != nullptr && test->status.verdict)
    steps.push_back({"farrier report " + test->meta.name, "shows its last test in full"});
  std::ranges::move(nextStepsFor(detail.gpuNode, detail.policy ? &*detail.policy : nullptr),
                    std::back_inserter(steps));
  if (steps.empty()) steps = usualSteps(detail);
  if (status.nodeDeletedAt) return steps;
  const auto add = [&](bool applies, const NextStep& step) {
    if (applies && findBy(steps, &NextStep::command, step.command) == nullptr)
      steps.push_back(step);
  };
  add(contains(statesOf(detail.gpuNode), "Unknown"), {"farrier doctor", "checks Farrier's agents"});
  add(status.power && !status.power->problems.empty(),
      {"farrier power " + name, "shows each device's limit"});
  return steps;
}

}  // namespace farrier::view
