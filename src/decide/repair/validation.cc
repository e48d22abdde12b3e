// From the remedy to the node's return.

#include "base/text.h"
#include "decide/lifecycle/marks.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

constexpr std::string_view kInspect = "Have the node's hardware inspected.";

/// The move to make if what has happened since the remedy undoes the validation.
std::optional<Decision> setback(Progress& repair) {
  const Situation& at = repair.at;
  const RemediationStatus& status = repair.status;
  if (status.step != Step::Ready && !status.validatedBoot.empty() &&
      status.validatedBoot != at.node->bootId) {
    return repair.fail("The node rebooted by itself while it was being validated.", kInspect);
  }
  if (at.causes.empty()) return std::nullopt;
  if (!status.treated) {
    repair.status.validatedBoot.clear();
    return repair.enter(Step::Queue, fmt::format("Queued again for {}.", summarise(at.causes)));
  }
  // A condition gets time to clear, since its detector may be slow to look again.
  if (areAllConditions(at.causes) && !status.quietSince && status.step != Step::Release)
    return std::nullopt;
  return repair.fail(fmt::format("The node has {} again after its repair.", summarise(at.causes)),
                     kInspect);
}

std::string testFailureAdvice(const Progress& repair) {
  for (const Cause& cause : repair.status.causes) {
    const Mapping* mapping = repair.at.mappingOf(cause);
    if (mapping != nullptr && !mapping->notifyTestFailureMessage.empty())
      return mapping->notifyTestFailureMessage;
  }
  return fmt::format("Read `kubectl describe gputest {}`, then replace or reseat the GPU.",
                     repair.status.test);
}

Decision beginTest(Progress& repair) {
  repair.status.validatedBoot = repair.at.node->bootId;
  if (repair.testProfile().skip) {
    return repair.enter(Step::Settle, "The node is Ready. The policy asks for no test.");
  }
  // Unique to this attempt, so that no earlier test's verdict can stand in for it.
  const auto attempt =
      fmt::format("{}/{}", repair.remediation.meta.uid, repair.status.steps.size());
  repair.status.test = derivedName(repair.at.name, shortHash(attempt));
  return repair.enter(Step::Test,
                      fmt::format("The node is Ready. Testing its GPUs with the recipe {}.",
                                  repair.testProfile().recipe));
}

}  // namespace

Decision ready(Progress& repair) {
  const Situation& at = repair.at;
  if (auto move = setback(repair)) return *move;
  if (!at.node->isReady()) return repair.wait("for the node to be Ready", "Check its kubelet.");
  if (!at.doubt.empty()) {
    return repair.wait(fmt::format("to learn the node's health: {}", at.doubt),
                       "Check the node's agent.");
  }
  if (const auto found = at.report->status.testableGpus(); found < at.expectedGpus()) {
    return repair.wait(
        fmt::format("for all {} GPUs, of which the agent finds {}", at.expectedGpus(), found),
        kInspect);
  }
  return beginTest(repair);
}

Decision test(Progress& repair) {
  const Situation& at = repair.at;
  const std::string& name = repair.status.test;
  if (auto move = setback(repair)) return *move;
  // From here on, a condition that is True again has come back, as some do only under load.
  if (at.causes.empty() && at.doubt.empty() && !repair.status.quietSince)
    repair.status.quietSince = at.now;
  const auto found =
      std::ranges::find(at.tests, name, [](const GpuTest* test) { return test->meta.name; });
  if (found == at.tests.end() || !(*found)->status.verdict) {
    Decision decision =
        repair.wait(fmt::format("for test {}", name), "Read `kubectl describe gputest`.");
    if (decision.effect || found != at.tests.end()) return decision;
    const TestProfile& profile = repair.testProfile();
    return {.effect = Create<GpuTest>{{.meta = {.name = name},
                                       .spec = {at.name, profile.recipe, profile.timeoutSeconds,
                                                repair.remediation.meta.name}}}};
  }
  const GpuTestStatus& result = (*found)->status;
  if (result.verdict == Verdict::Passed) return repair.enter(Step::Settle, result.reason);
  if (result.verdict == Verdict::Failed)
    return repair.fail(result.reason, testFailureAdvice(repair));
  return repair.fail(result.reason,
                     "Remove that cause, and test the node with a GpuTest of your own.");
}

bool hasSettled(Progress& repair) {
  const Situation& at = repair.at;
  auto& quietSince = repair.status.quietSince;
  if (!at.causes.empty() || !at.doubt.empty() || !at.node->isReady()) {
    quietSince.reset();
    return false;
  }
  quietSince = quietSince.value_or(at.now);
  return at.now >= *quietSince + at.rules().settleTime;
}

Decision waitToSettle(Progress& repair) {
  const Situation& at = repair.at;
  if (!at.causes.empty()) {
    return repair.wait(fmt::format("for {} to clear", summarise(at.causes)),
                       "The repair did not cure it.");
  }
  const auto quietSince = repair.status.quietSince;
  if (!quietSince) {
    return repair.wait(fmt::format("to learn the node's health: {}",
                                   at.doubt.empty() ? "it is not Ready" : at.doubt),
                       "Check the node's kubelet and agent.");
  }
  const Duration settleTime = at.rules().settleTime;
  Decision decision = repair.wait(
      fmt::format("to see the fault stay gone for {}", formatDuration(settleTime)), kInspect);
  decision.wakeBy(*quietSince + settleTime);
  return decision;
}

Decision settle(Progress& repair) {
  if (auto move = setback(repair)) return *move;
  if (!hasSettled(repair)) return waitToSettle(repair);
  return onceConfirmed(repair.enter(
      Step::Release,
      fmt::format("The fault stayed gone for {}.", formatDuration(repair.at.rules().settleTime))));
}

// A step of its own, stored first, so that Farrier's untaint is never mistaken for a person's.
Decision release(Progress& repair) {
  const Situation& at = repair.at;
  if (at.node->taintedFor.empty()) {
    return repair.end(RepairPhase::Succeeded,
                      at.node->isTainted()
                          ? "The repair is done. The taint stays, since someone else set it."
                          : "Removed the taint. The node is back in service.");
  }
  if (auto move = setback(repair)) return *move;
  if (!at.doubt.empty() || !at.node->isReady()) return waitToSettle(repair);
  return {.effect = untainted(at)};
}

}  // namespace farrier::decide::steps
