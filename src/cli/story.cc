#include "cli/story.h"

#include <ranges>

#include "base/text.h"
#include "cli/evidence.h"
#include "cli/fault_text.h"
#include "decide/intake/intake.h"
#include "decide/repair/ladder.h"

namespace farrier::cli {
namespace {

/// Builds text line by line. Any part may come from a workload, so each line is made printable.
class Page {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text += printable(fmt::format(format, std::forward<Args>(args)...)) + "\n";
  }

  void heading(std::string_view title) {
    text += "\n";
    line("{}", title);
  }

  std::string text;
};

void tellPresent(Page& page, const Story& story, Time now) {
  const GpuNodeStatus& status = story.record.status;
  const std::string& name = story.record.meta.name;
  page.line("{} is {}. {}", name, nameOf(status.phase), status.reason);
  if (!story.incidents.empty()) {
    if (const auto deadline = story.incidents.front().status.deadline) {
      page.line("The wait ends at {}, in {}.", describeTime(*deadline),
                formatDuration(*deadline - now));
    }
  }
  if (story.test && !story.test->status.verdict)
    page.line("Test {}: {}", story.test->meta.name, story.test->status.reason);
  const Intake* intake = status.openIntake();
  // Any other step's deadline is weeks away.
  if (intake != nullptr && intake->deadline && intake->step <= IntakeStep::Fabric &&
      intake->step != IntakeStep::Queue)
    page.line("This step ends by {}, in {}.", describeTime(*intake->deadline),
              formatDuration(std::max(0ms, *intake->deadline - now)));
  if (intake != nullptr && intake->step == IntakeStep::Held)
    page.line("It waits for a person. {}", decide::howToEndIntakeHold(name));
  if (status.rmaSince)
    page.line("It has been marked for RMA since {}.", describeTime(*status.rmaSince));
  if (status.isQuarantined()) page.line("It waits for a person. {}", howToEndQuarantine(name));
  if (story.record.spec.hold) page.line("A person holds it, until `farrier release {}`.", name);
  if (status.phase == NodePhase::InService && status.releasedAt) {
    page.line("A person last took it out of quarantine at {}.", describeTime(*status.releasedAt));
  }
  if (status.policy.empty()) {
    page.line("No FleetPolicy selects it, so Farrier only watches.");
  } else {
    page.line("Its policy is {}.", status.policy);
  }
}

void tellIntake(Page& page, const Intake& intake) {
  page.heading(
      fmt::format("Intake ({}), begun at {}", nameOf(intake.step), describeTime(intake.startedAt)));
  if (!intake.isOpen()) page.line("  {}", intake.reason);
  if (const auto& run = intake.burnIn; run && run->passedAt) {
    page.line("  It passed the recipe {} at {}{}.", run->recipe, describeTime(*run->passedAt),
              run->certificate.empty() ? "" : ", in another cluster");
  }
  for (const IntakeFailure& failure : intake.failures) {
    page.line("  {}  {}: {}. Answer: {}.{}", describeTime(failure.time), failure.cause,
              failure.message, nameOf(failure.action),
              failure.test.empty() ? "" : fmt::format(" See `farrier report {}`.", failure.test));
  }
  if (Table rails = tableOf(intake.pairings); intake.isOpen() && rails.size() > 1)
    page.text += "\n" + render(std::move(rails));
}

void tellChecks(Page& page, const IdleCheck& check) {
  page.heading("Idle checks");
  page.line("  {}", check.reason);
  if (const auto& failure = check.failure) {
    page.line("  Two in a row failed at {}. {} See `farrier report {}`.",
              describeTime(failure->time), failure->message, failure->test);
  } else if (check.testedAt) {
    page.line("  Its GPUs last passed a test at {}.", describeTime(*check.testedAt));
  }
}

void tellPower(Page& page, const PowerTwin& twin) {
  page.heading(fmt::format("Power ({})", nameOf(twin.profile)));
  page.line("  {}", twin.reason);
  for (const std::string& problem : twin.problems) page.line("  {}", problem);
}

void tellCause(Page& page, const Cause& cause) {
  page.line("  Cause: {}. {}", cause.title, cause.message);
  if (cause.code == decide::kIdleCheckFailed || cause.code == decide::kIntakeFailed) {
    if (!cause.evidence.empty()) page.line("    {}", cause.evidence);
    return;
  }
  if (cause.condition.empty()) {
    page.line("    {}: {}", cause.measured ? "The agent read" : "The kernel logged",
              cause.evidence);
    page.line("    A rule in {} gives it the action {}.", cause.rule, nameOf(cause.action));
    return;
  }
  if (!cause.evidence.empty()) page.line("    Its message: {}", cause.evidence);
  page.line("    The policy's mappings make it a reason for repair.");
}

void tellIncident(Page& page, const Remediation& incident, const std::optional<GpuTest>& test) {
  const RemediationStatus& status = incident.status;
  page.heading(fmt::format("Remediation {} ({})", incident.meta.name, nameOf(status.phase)));
  for (const Cause& cause : status.causes) tellCause(page, cause);
  if (!status.policy.empty()) page.line("  Policy: {}, in mode {}.", status.policy, status.mode);
  page.line("  Steps:");
  for (const StepRecord& step : status.steps) {
    page.line("    {}  {:<10}  {}", describeTime(step.time), nameOf(step.name), step.message);
  }
  if (!status.pods.empty()) page.line("  Pods drained:");
  for (const DrainedPod& pod : status.pods) {
    page.line("    {}, {}", pod.name,
              pod.evictedAt ? "evicted at " + describeTime(*pod.evictedAt) : "not evicted");
  }
  if (!test || test->status.gpus.empty()) return;
  page.line("  Test {}:", test->meta.name);
  for (const GpuVerdict& gpu : test->status.gpus) {
    page.line("    GPU {}: {}{}{}", gpu.id, nameOf(gpu.verdict), gpu.message.empty() ? "" : ", ",
              gpu.message);
  }
}

/// From the node's history, which outlasts the Remediations.
void tellEarlier(Page& page, const Story& story) {
  constexpr std::size_t kMaxShown = 10;
  auto history = story.record.status.history;
  std::erase_if(history, [&](const PastRepair& past) {
    return !story.incidents.empty() && past.remediation == story.incidents.front().meta.name;
  });
  if (!history.empty()) page.heading("Earlier");
  for (const PastRepair& past : history | std::views::reverse | std::views::take(kMaxShown)) {
    page.line("  {}  {} ({}) for {}, with {}", describeTime(past.endedAt), past.remediation,
              past.outcome, past.causes.empty() ? "a test" : join(past.causes),
              decide::describe(past.rung));
  }
}

}  // namespace

std::string tell(const Story& story, Time now) {
  Page page;
  tellPresent(page, story, now);
  if (const auto& intake = story.record.status.intake) tellIntake(page, *intake);
  if (const auto& check = story.record.status.idleCheck) tellChecks(page, *check);
  if (const auto& twin = story.record.status.power) tellPower(page, *twin);
  if (!story.incidents.empty()) tellIncident(page, story.incidents.front(), story.test);
  if (story.report && !story.report->status.faults.empty()) {
    page.heading(fmt::format("Open faults, as the agent reported at {}",
                             describeTime(story.report->status.updatedAt)));
    for (const Fault& fault : story.report->status.faults) page.text += describeFault(fault, "  ");
  }
  tellEarlier(page, story);
  return page.text;
}

}  // namespace farrier::cli
