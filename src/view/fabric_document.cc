#include "view/fabric_document.h"

#include "base/text.h"
#include "decide/fabric/evidence.h"

namespace farrier::view {
namespace {

/// A test may have a thousand trials. Beyond this many, only those that did not pass are listed.
constexpr std::size_t kMostTrialsListed = 32;

std::string slowestOf(const Trial& trial, const std::function<bool(const std::string&)>& isWanted) {
  std::optional<double> slowest;
  for (const auto& [path, speed] : trial.speeds) {
    if (isWanted(path)) slowest = std::min(slowest.value_or(speed), speed);
  }
  return slowest ? fmt::format("{:.4g}", *slowest) : "-";
}

/// What went wrong in each trial, by its index.
std::map<std::size_t, std::string> troubleIn(const FabricTest& test) {
  const decide::FabricEvidence evidence(test.spec, test.status);
  std::map<std::size_t, std::string> trouble;
  for (const decide::SideOutcome& outcome : evidence.ofNodes()) {
    for (const decide::PathOutcome& path : outcome.paths) {
      // The sum across all GPUs comes first by name, and is the least telling.
      const bool isBetter = !trouble.contains(outcome.trial) || path.path != kWholePath;
      if (!path.failure.empty() && isBetter) trouble[outcome.trial] = "Failed: " + path.failure;
    }
  }
  for (std::size_t index = 0; index < test.status.trials.size(); ++index) {
    const Trial& trial = test.status.trials[index];
    const auto failure = trial.scope == TrialScope::Pair ? "" : evidence.failureOfGroup(trial);
    if (!failure.empty()) trouble[index] = "Failed: " + failure;
    if (!trial.problem.empty()) trouble[index] = "Could not run " + trial.problem;
  }
  return trouble;
}

Document::Section describeTrials(const FabricTest& test) {
  const auto& trials = test.status.trials;
  const auto trouble = troubleIn(test);
  const bool isCollective = test.spec.isCollective();
  Document::Section section{
      "Trials", {}, {{"ROUND", "NODES", "SLOWEST RAIL", "ALL GPUS", "RESULT"}}};
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    const bool isPlain = !trouble.contains(index) && trial.scope == TrialScope::Pair;
    if (isPlain && trials.size() > kMostTrialsListed) continue;
    const auto isRail = [&](const std::string& path) {
      return !isCollective || path.starts_with(kRailPath);
    };
    std::string result = trial.endedAt ? "Passed" : "Running";
    if (trouble.contains(index)) result = trouble.at(index);
    section.table.push_back(
        {std::to_string(trial.round),
         trial.scope == TrialScope::Pair ? join(trial.nodes)
                                         : counted(std::ssize(trial.nodes), "node"),
         slowestOf(trial, isRail),
         slowestOf(trial, [](const std::string& path) { return path == kWholePath; }), result});
  }
  if (!trials.empty())
    section.line("{}.{}",
                 isCollective ? "The speeds are bus bandwidths, in GB/s" : "The speeds are in Gb/s",
                 trials.size() > kMostTrialsListed ? " The pairs that passed are left out." : "");
  return section;
}

}  // namespace

Document documentOf(const FabricTest& test) {
  const FabricTestStatus& status = test.status;
  Document::Section findings{"Findings", {}, {{"CULPRIT", "NODES", "EVIDENCE"}}};
  for (const FabricFinding& finding : status.findings)
    findings.table.push_back({std::string(nameOf(finding.culprit)),
                              orDash(someOf(finding.nodes, 16)),
                              capitalized(finding.message) + "."});
  Document::Section passed{"Passed"};
  if (!status.passed.empty()) passed.line("{}", someOf(status.passed, kMostTrialsListed));
  Document::Section next{"Next"};
  std::vector<std::string> blamed;
  for (const FabricFinding& finding : status.findings) {
    if (finding.blamesNode()) std::ranges::copy(finding.nodes, std::back_inserter(blamed));
  }
  if (!test.spec.purpose && !blamed.empty())
    next.line(
        "This test takes no node out of service. To empty a node for a technician, run "
        "`farrier handover {}`.",
        join(blamed, " "));
  return {fmt::format("FabricTest {} ({}): {}", test.meta.name, nameOf(test.spec.recipe),
                      status.verdict ? nameOf(*status.verdict) : nameOf(status.phase)),
          {std::move(findings), std::move(passed), describeTrials(test), std::move(next)},
          {status.reason.text}};
}

}  // namespace farrier::view
