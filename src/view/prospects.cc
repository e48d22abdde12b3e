#include "view/prospects.h"

#include "base/text.h"
#include "decide/situation.h"
#include "view/overview.h"

namespace farrier::view {
namespace {

bool isBreakerTripped(const Story& story) {
  return findBy(story.fleet.status.breakers, &TrippedBreaker::policy, story.record.status.policy) !=
         nullptr;
}

/// Why a section of the policy can do nothing now; empty if it can.
std::string obstacleTo(const Story& story, std::string_view section, bool enabled) {
  if (!story.policy) return "no FleetPolicy selects the node";
  if (!enabled)
    return fmt::format("policy {} does not enable {}", story.policy->meta.name, section);
  const std::string restraint = story.policy->restraintOn(section, enabled);
  return restraint.empty() ? decide::personsStop(&story.record, &story.fleet) : restraint;
}

std::string whyNoRepair(const Story& story, const FleetPolicy& policy) {
  std::string obstacle = obstacleTo(story, "remediation", policy.remediation.enable);
  if (obstacle.empty() && isBreakerTripped(story)) obstacle = "its policy's breaker has tripped";
  if (obstacle.empty() && story.record.status.driverUpgrade)
    obstacle = "its driver is being upgraded";
  if (!obstacle.empty())
    return fmt::format("A fault would only be recorded, because {}.", obstacle);
  if (story.report && std::ranges::any_of(story.report->status.faults, &Fault::needsRepair))
    return "Its agent reports a fault that calls for one, which the controller has not taken up.";
  return fmt::format("{} A fault would taint the node, and {}.",
                     isHealthUnknown(story.record) ? "Unknown health is no reason for one."
                                                   : "Nothing calls for one.",
                     policy.mode == Mode::Auto ? "it would be repaired with no person"
                                               : "wait for `farrier approve`");
}

std::string whyNoIntake(const Story& story, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(story, "intake", policy.intake.enable);
  if (!obstacle.empty()) return fmt::format("No node is taken in, because {}.", obstacle);
  return fmt::format("It did not join as a new node. `farrier intake start {}` takes it in.",
                     story.record.meta.name);
}

std::string whyNoChecks(const Story& story, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(story, "idleChecks", policy.idleChecks.enable);
  return obstacle.empty() ? "Idle checks begin once it is in service."
                          : fmt::format("No idle check runs, because {}.", obstacle);
}

std::string whyNoPower(const Story& story, const FleetPolicy& policy) {
  const std::string obstacle = obstacleTo(story, "power", policy.power.enable);
  return fmt::format("No cap is set, because {}.",
                     obstacle.empty() ? "the node is reserved, or not yet planned for" : obstacle);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> whyIdle(const Story& story) {
  const GpuNodeStatus& status = story.record.status;
  const FleetPolicy policy = story.policy.value_or(FleetPolicy());
  const bool hasOpenRepair = !story.incidents.empty() && story.incidents.front().status.isOpen();
  std::vector<std::pair<std::string, std::string>> reasons;
  if (status.phase == NodePhase::InService && !hasOpenRepair)
    reasons.emplace_back("repair", whyNoRepair(story, policy));
  if (!status.intake) reasons.emplace_back("intake", whyNoIntake(story, policy));
  if (!status.idleCheck) reasons.emplace_back("tests", whyNoChecks(story, policy));
  if (!status.power) reasons.emplace_back("power", whyNoPower(story, policy));
  return reasons;
}

std::vector<NextStep> nextStepsFor(const Story& story) {
  const GpuNodeStatus& status = story.record.status;
  const std::string& name = story.record.meta.name;
  std::vector<NextStep> steps;
  if (story.fleet.spec.pause) steps.push_back({"farrier resume", "ends the pause of the fleet"});
  if (isBreakerTripped(story))
    steps.push_back({"farrier reset-breaker " + status.policy, "lets its pool's repairs go on"});
  const GpuTest* test = story.repairTest();
  if (status.isQuarantined() && test != nullptr && test->status.verdict)
    steps.push_back({"farrier report " + test->meta.name, "shows its last test in full"});
  std::ranges::move(nextStepsFor(story.record), std::back_inserter(steps));
  if (status.nodeDeletedAt && steps.empty())
    return {{"farrier status", "lists the nodes that are left"}};
  if (isHealthUnknown(story.record)) steps.push_back({"farrier doctor", "checks Farrier's agents"});
  if (status.power && !status.power->problems.empty())
    steps.push_back({"farrier power " + name, "shows each device's limit"});
  if (!story.policy) steps.push_back({"farrier init", "prints a policy that only observes"});
  if (!steps.empty()) return steps;
  if (status.phase == NodePhase::InService)
    return {{"farrier test " + name, "tests its GPUs once they are free, if you doubt them"}};
  return {{fmt::format("farrier explain {} --watch", name), "follows it; nothing needs you"},
          {"farrier hold " + name, "stops Farrier here, with the node left as it is"}};
}

}  // namespace farrier::view
