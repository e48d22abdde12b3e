// All that a person is told about one node.

#include <ranges>

#include "base/text.h"
#include "decide/commands.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/ladder.h"
#include "decide/situation.h"
#include "view/delivery.h"
#include "view/fault_text.h"
#include "view/gpu_comparison.h"
#include "view/node_detail.h"
#include "view/node_state.h"
#include "view/why_no_action.h"

namespace farrier::view {
namespace {

using Section = Document::Section;

/// What happens when a wait ends, for a reason that gives the time itself. Otherwise it is empty.
std::string_view outcomeOfTimedWait(const Reason& reason) {
  if (decide::hasCode<"WaitingForJobBeforeDrain">(reason))
    return "After that time, Farrier may evict the pod to drain the node.";
  if (decide::hasCode<"WaitingForMaintenanceWindow">(reason))
    return "When the window opens, Farrier drains the node if a repair slot is free.";
  if (decide::hasCode<"WaitingBeforeDrain">(reason))
    return "If the fault is still there at that time, Farrier may drain the node.";
  if (decide::hasCode<"WaitingToSettle">(reason))
    return "If the fault has not come back by then, the repair ends.";
  if (decide::hasCode<"WaitingAfterNotice">(reason))
    return "Farrier tests the node then, or as soon as it has restarted.";
  return {};
}

/// The controller keeps extending the step's deadline during these waits.
bool isEndlessWait(const NodeDetail& detail) {
  const Reason& reason = detail.gpuNode.status.reason;
  const bool isHandedOver =
      !detail.incidents.empty() && detail.incidents.front().status.isHandedOver();
  return isHandedOver || decide::hasCode<"WaitingForCloud">(reason) ||
         decide::hasCode<"WaitingForJobBeforeTest">(reason) ||
         decide::hasCode<"WaitingWithJobsKeptOff">(reason);
}

/// The deadline of the current step of the node's repair, or else of its intake.
std::optional<Time> stepDeadline(const NodeDetail& detail) {
  if (!detail.incidents.empty() && detail.incidents.front().status.deadline)
    return detail.incidents.front().status.deadline;
  const Intake* intake = detail.gpuNode.status.openIntake();
  // A paused intake gets a new deadline when it resumes. The other steps' deadlines are weeks away.
  constexpr std::array kShortSteps{IntakeStep::Gate, IntakeStep::BurnIn, IntakeStep::Fabric};
  if (intake == nullptr || intake->halted || !contains(kShortSteps, intake->step))
    return std::nullopt;
  return intake->deadline;
}

/// Follows the node's reason. If that gives a time, the step's later deadline is left out.
void describeDeadline(Section& lead, const NodeDetail& detail, Time now) {
  const Reason& reason = detail.gpuNode.status.reason;
  const auto deadline = stepDeadline(detail);
  if (!deadline) return;
  if (isEndlessWait(detail)) return lead.line("This wait has no deadline.");

  const std::string_view outcome = outcomeOfTimedWait(reason);
  // The argument "time" comes from describeTime, whose text sorts in the order of time.
  const bool timesOutFirst = !outcome.empty() && reason.arguments.contains("time") &&
                             describeTime(*deadline) < reason.arguments.at("time");
  if (!outcome.empty() && !timesOutFirst) return lead.line("{}", outcome);
  lead.line(
      "This step times out {}at {}, in {}.{}", timesOutFirst ? "before that, " : "",
      describeTime(*deadline),
      formatDuration(std::chrono::floor<std::chrono::seconds>(std::max(0ms, *deadline - now))),
      decide::hasCode<"WaitingForApproval">(reason)
          ? " If nobody has approved by then, Farrier quarantines the node."
          : "");
}

void describeDeathToCome(Section& lead, const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  if (!detail.policy || !detail.policy->whyForbidden().empty()) return;
  const auto after = detail.policy->remediation.deadAfter;
  if (!after || !status.downAloneSince || status.phase != NodePhase::InService) return;
  lead.line("If it is still down at {}, Farrier may {} it. `farrier hold {}` prevents that.",
            describeTime(*status.downAloneSince + *after),
            detail.policy->remediation.redfish ? "power cycle" : "replace",
            detail.gpuNode.meta.name);
}

void describeQuarantine(Section& lead, const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  if (status.nodeDeletedAt && status.disposable) return lead.line("It needs nobody.");
  lead.line("It waits for a person.");
  if (detail.incidents.empty()) return;
  const auto& work = detail.incidents.front().status.work;
  if (!work || work->maintenance.empty() || work->stage == WorkStage::Done) return;
  lead.line(
      "The work of Maintenance {} is not done. A retry or a release does not do it again, so "
      "create a new Maintenance for the node afterwards.",
      work->maintenance);
}

std::string titleOf(const GpuNode& gpuNode) {
  auto states = statesOf(gpuNode);
  std::ranges::replace(states, std::string(nameOf(NodePhase::Rma)), "marked for RMA");
  return fmt::format("{} is {}. {}", gpuNode.meta.name, join(states), explanationOf(gpuNode));
}

std::vector<std::string> leadOf(const NodeDetail& detail, Time now) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  Section lead;
  describeDeadline(lead, detail, now);
  for (const GpuTest& test : detail.tests) {
    if (!test.status.verdict) lead.line("Test {}: {}", test.meta.name, test.status.reason.text);
  }
  if (status.nodeDeletedAt)
    lead.line("Its Node was deleted at {}. Only its GpuNode is left.",
              describeTime(*status.nodeDeletedAt));
  if (status.rmaSince)
    lead.line("It has been marked for RMA since {}.", describeTime(*status.rmaSince));
  if (status.isQuarantined() || decide::retryIsForIntake(detail.gpuNode))
    describeQuarantine(lead, detail);
  describeDeathToCome(lead, detail);
  if (const auto& pause = detail.fleet.spec.pause)
    lead.line("The whole fleet is paused{}{}.", pause->reason.empty() ? "" : ": ", pause->reason);
  if (detail.gpuNode.spec.hold)
    lead.line("It is on hold until you run `farrier release {}`.", detail.gpuNode.meta.name);
  if (status.phase == NodePhase::InService && status.releasedAt)
    lead.line("A person last took it out of quarantine at {}.", describeTime(*status.releasedAt));
  if (status.nodeDeletedAt) return lead.lines;
  if (status.policy.empty()) {
    lead.line("No FleetPolicy selects it, so Farrier only reports its faults.");
  } else {
    lead.line("Its policy is {}{}.", status.policy,
              detail.policy ? fmt::format(", in mode {}", nameOf(detail.policy->mode)) : "");
  }
  if (!detail.jobs) lead.line("Its jobs are not shown, since you may not list pods.");
  if (detail.jobs && detail.jobs->empty()) lead.line("No job is using its GPUs.");
  return lead.lines;
}

Section describeJobs(const std::vector<Pod>& jobs) {
  constexpr std::size_t kMaxShown = 20;
  Section section{"Jobs on its GPUs"};
  for (const Pod& pod : jobs | std::views::take(kMaxShown)) {
    section.line("  {}{}{}", pod.meta.key(), pod.job == pod.meta.key() ? "" : ", of " + pod.job,
                 pod.terminating ? ", which is stopping" : "");
  }
  if (jobs.size() > kMaxShown) section.line("  and {} more", jobs.size() - kMaxShown);
  return section;
}

Section describeGpus(const NodeDetail& detail, Time now) {
  const Usage& usage = detail.usage;
  return {.heading = usage.sampledAt
                         ? fmt::format("GPUs, as read {} ago", ageOf(*usage.sampledAt, now))
                         : "GPUs, with no readings",
          .table = tableOf(compareGpus(detail)),
          .isTextOnly = true};
}

Section describeIntake(const Intake& intake) {
  Section section{
      fmt::format("Intake ({}), begun at {}", stepNameOf(intake), describeTime(intake.startedAt))};
  if (!intake.isOpen()) section.line("  {}", intake.reason.text);
  if (const auto& run = intake.burnIn; run && run->passedAt) {
    section.line("  It passed the recipe {} at {}{}.", run->recipe, describeTime(*run->passedAt),
                 run->certificate.empty() ? "" : ", in another cluster");
  }
  for (const IntakeFailure& failure : intake.failures) {
    section.line(
        "  {}  {}: {}. Action: {}.{}", describeTime(failure.time), failure.cause, failure.message,
        nameOf(failure.action),
        failure.test.empty() ? "" : fmt::format(" See `farrier report {}`.", failure.test));
  }
  if (intake.isOpen()) section.table = tableOfRails(intake.pairings);
  return section;
}

Section describeIdleChecks(const IdleCheck& check) {
  Section section{"Idle checks"};
  section.line("  {}", check.reason.text);
  if (const auto& failure = check.failure) {
    section.line("  Two tests in a row failed, the last at {}. {} See `farrier report {}`.",
                 describeTime(failure->time), failure->message, failure->test);
  } else if (check.testedAt) {
    section.line("  Its GPUs last passed a test at {}.", describeTime(*check.testedAt));
  }
  return section;
}

Section describePower(const PowerTwin& twin) {
  Section section{fmt::format("Power ({})", nameOf(twin.profile))};
  section.line("  {}", twin.reason.text);
  section.line("  Draw: {}. Limits in force: {}. Rating: {}.", figure(twin.measuredWatts),
               figure(twin.cappedWatts), figure(twin.ratedWatts));
  for (const std::string& problem : twin.problems) section.line("  {}", problem);
  return section;
}

void describeCause(Section& section, const Cause& cause) {
  section.line("  Cause: {}. {}", cause.title, cause.message);
  if (cause.code == decide::kIdleCheckFailed || cause.code == decide::kIntakeFailed ||
      cause.code == Outage::kNotReady) {
    if (!cause.evidence.empty()) section.line("    {}", cause.evidence);
    return;
  }
  if (cause.condition.empty()) {
    section.line("    {}: {}", cause.measured ? "The agent read" : "The kernel logged",
                 cause.evidence);
    section.line("    A rule in {} gives it the action {}.", cause.rule, nameOf(cause.action));
    return;
  }
  if (!cause.evidence.empty()) section.line("    Its message: {}", cause.evidence);
  section.line("    A mapping in the policy says that this needs a repair.");
}

Section describeRemediation(const Remediation& incident, const GpuTest* test) {
  const RemediationStatus& status = incident.status;
  Section section{fmt::format("Remediation {} ({})", incident.meta.name, nameOf(status.phase))};
  for (const Cause& cause : status.causes) describeCause(section, cause);
  if (!status.policy.empty()) section.line("  Policy: {}, in mode {}.", status.policy, status.mode);
  if (!status.drain.pods.empty()) section.line("  Pods drained:");
  for (const DrainedPod& pod : status.drain.pods) {
    section.line("    {}, {}", pod.name,
                 pod.evictedAt ? "evicted at " + describeTime(*pod.evictedAt) : "not evicted");
  }
  if (test == nullptr || test->status.gpus.empty()) return section;
  section.line("  Test {}:", test->meta.name);
  for (const GpuVerdict& gpu : test->status.gpus) {
    const auto serial = test->status.serials.find(gpu.id);
    section.line(
        "    GPU {}: {}{}{}{}", gpu.id, nameOf(gpu.verdict),
        serial == test->status.serials.end() ? "" : fmt::format(" (serial {})", serial->second),
        gpu.message.empty() ? "" : ", ", gpu.message);
  }
  return section;
}

Section describeSteps(const Remediation& incident) {
  Section section{.heading = "Steps of " + incident.meta.name, .isTextOnly = true};
  for (const TimelineEntry& step : incident.status.steps)
    section.line("  {}  {:<10}  {}", describeTime(step.time), nameOf(step.name), step.message);
  return section;
}

Section describeFaults(const NodeReportStatus& report) {
  Section section{
      fmt::format("Open faults, as the agent reported at {}", describeTime(report.updatedAt))};
  for (const Fault& fault : report.faults) {
    const std::string text = describeFault(fault, "  ");
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty()) section.lines.emplace_back(line);
    }
  }
  return section;
}

/// From the node's history, which outlasts the Remediations.
Section describeEarlierRepairs(const NodeDetail& detail) {
  constexpr std::size_t kMaxShown = 10;
  auto history = detail.gpuNode.status.history;
  std::erase_if(history, [&](const PastRepair& past) {
    return !detail.incidents.empty() && past.remediation == detail.incidents.front().meta.name;
  });
  Section section{.heading = "Earlier repairs", .isTextOnly = true};
  for (const PastRepair& past : history | std::views::reverse | std::views::take(kMaxShown)) {
    section.line("  {}  {} ({}) for {}, with {}", describeTime(past.endedAt), past.remediation,
                 past.outcome, past.causes.empty() ? "a test" : join(past.causes),
                 decide::describe(past.rung));
  }
  return section;
}

Section describeHolds(const std::vector<HoldPeriod>& holds) {
  Section section{.heading = "Holds", .isTextOnly = true};
  for (const auto& [from, until, reason] : holds | std::views::reverse) {
    section.line("  {} until {}{}{}", describeTime(from), until ? describeTime(*until) : "now",
                 reason.empty() ? "" : ": ", reason);
  }
  return section;
}

Section describeWhyNoAction(const NodeDetail& detail) {
  Section section{"Why nothing else is happening"};
  for (const auto& [subject, reason] : whyNoAction(detail))
    section.line("  {:<7} {}", subject + ":", reason);
  return section;
}

Section describeNextSteps(const std::vector<NextStep>& steps) {
  Section section{.heading = "Next", .isTextOnly = true};
  std::size_t width = 0;
  for (const NextStep& step : steps) width = std::max(width, step.command.size());
  for (const auto& [command, effect] : steps)
    section.line("  {:<{}}  # {}", command, width, effect);
  return section;
}

}  // namespace

Document documentOf(const NodeDetail& detail, Time now) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  Document document{.title = titleOf(detail.gpuNode), .lead = leadOf(detail, now)};
  std::vector<Section>& sections = document.sections;
  if (detail.jobs) sections.push_back(describeJobs(*detail.jobs));
  sections.push_back(describeGpus(detail, now));
  if (status.intake) sections.push_back(describeIntake(*status.intake));
  if (status.idleCheck) sections.push_back(describeIdleChecks(*status.idleCheck));
  if (status.power) sections.push_back(describePower(*status.power));
  if (!detail.incidents.empty()) {
    sections.push_back(describeRemediation(detail.incidents.front(), detail.repairTest()));
    sections.push_back(describeSteps(detail.incidents.front()));
  }
  if (detail.report) sections.push_back(describeFaults(detail.report->status));
  sections.push_back(describeEarlierRepairs(detail));
  sections.push_back(describeHolds(status.holds));
  sections.push_back(describeWhyNoAction(detail));
  sections.push_back(describeNextSteps(nextStepsFor(detail)));
  return document;
}

}  // namespace farrier::view
