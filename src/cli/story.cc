#include "cli/story.h"

#include <ranges>

#include "base/text.h"
#include "cli/fault_text.h"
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
  if (status.phase == NodePhase::Quarantined)
    page.line("It waits for a person. {}", howToEndQuarantine(name));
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

void tellCause(Page& page, const Cause& cause) {
  page.line("  Cause: {}. {}", cause.title, cause.message);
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
