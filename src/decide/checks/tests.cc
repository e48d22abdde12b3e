#include "decide/checks/tests.h"

#include "base/text.h"
#include "decide/checks/verdict.h"

namespace farrier::decide {
namespace {

constexpr Duration kRetryInterval = 5s;
/// How long a pod is kept for a report that cannot be fetched.
constexpr Duration kReportPatience = 30s;

bool isPodOf(const Situation& at, const Pod& pod, const GpuTest& test) {
  return pod.test && at.isOwn(pod) && pod.test->testUid == test.meta.uid;
}

Decision finish(GpuTest test, Judgement judgement, Time now) {
  test.status = {.phase = TestPhase::Finished,
                 .verdict = judgement.verdict,
                 .reason = std::move(judgement.reason),
                 .pod = test.status.pod,
                 .gpus = std::move(judgement.gpus),
                 .finishedAt = now};
  Notice notice{judgement.verdict != Verdict::Passed,
                fmt::format("Test{}", nameOf(judgement.verdict)), eventNote(test)};
  return {.effect = WriteStatus<GpuTest>{std::move(test)}, .notice = std::move(notice)};
}

/// Shows what the test waits for, or ends it for that reason at its deadline.
Decision wait(const GpuTest& test, GpuTestStatus status, std::string_view state, Time now) {
  const std::chrono::seconds timeout = test.spec.timeout();
  const Time deadline = test.meta.createdAt + timeout;
  if (now >= deadline) {
    return finish(test, inconclusive(fmt::format("after {}, {}", formatDuration(timeout), state)),
                  now);
  }
  status.reason = fmt::format("Waiting: {}.", state);
  if (status == test.status) return {.wakeAt = deadline};
  return {.effect = WriteStatus<GpuTest>{{test.meta, test.spec, std::move(status)}}};
}

/// The vendors of the GPUs on a node that advertises none as a resource, which leaves DRA.
std::vector<std::string> vendorsToClaim(const Situation& at) {
  std::vector<std::string> vendors;
  if (!at.node->capacity.empty() || at.report == nullptr) return vendors;
  for (const Gpu& gpu : at.report->status.gpus) {
    if (gpu.driver != "vfio-pci" && !contains(vendors, gpu.vendor)) vendors.push_back(gpu.vendor);
  }
  return vendors;
}

// The test must not bring back through its own sensors what has been waved through.
std::vector<std::string> ignoredFaults(const Situation& at) {
  std::vector<std::string> codes;
  for (const FaultOverride& each : overridesOf(at)) {
    if (each.silence || !takesNodeOut(each.action.value_or(Action::Inspect)))
      codes.push_back(each.code);
  }
  for (const Fault& fault : faultsOf(at)) {
    if (fault.dismissed && fault.measured && !contains(codes, fault.code))
      codes.push_back(fault.code);
  }
  return codes;
}

// A pod admitted before the device plugin has registered every GPU would fail for that alone.
std::string obstacleToStart(const Situation& at, const GpuTest& test) {
  if (at.node == nullptr) return fmt::format("there is no node named {}", at.name);
  std::int64_t total = 0;
  for (const auto& [resource, capacity] : at.node->capacity) {
    const auto found = at.node->allocatable.find(resource);
    const std::int64_t allocatable = found == at.node->allocatable.end() ? 0 : found->second;
    if (allocatable < capacity)
      return fmt::format("only {} of {} {} are allocatable", allocatable, capacity, resource);
    total += capacity;
  }
  for (const std::string& address : test.spec.gpus) {
    if (at.report == nullptr || findBy(at.report->status.gpus, &Gpu::address, address) == nullptr)
      return fmt::format("the node's agent reports no GPU at {}", address);
  }
  // A pod that is handed its GPUs asks the scheduler for none, so nothing else keeps it off a
  // job's.
  if (!test.spec.gpus.empty())
    return at.node->isTainted() ? "" : "the node is not tainted, so a job may have those GPUs";
  if (!vendorsToClaim(at).empty()) return {};
  if (total == 0) return "the node advertises no GPU resource for a test pod to ask for";
  if (total < at.expectedGpus())
    return fmt::format("the node advertises only {} of its {} GPUs", total, at.expectedGpus());
  return {};
}

StartTestPod podFor(const Situation& at, const GpuTest& test) {
  if (test.spec.gpus.empty())
    return {test, at.node->capacity, {}, vendorsToClaim(at), ignoredFaults(at)};
  StartTestPod pod{.test = test, .ignoredFaults = ignoredFaults(at)};
  std::ranges::copy_if(at.report->status.gpus, std::back_inserter(pod.direct),
                       [&](const Gpu& gpu) { return contains(test.spec.gpus, gpu.address); });
  return pod;
}

Attempt lastAttempt(const Situation& at, const std::string& uid) {
  const auto found = at.attempts.find(uid);
  return found == at.attempts.end() ? Attempt{} : found->second;
}

Decision start(const Situation& at, const GpuTest& test) {
  if (const auto obstacle = obstacleToStart(at, test); !obstacle.empty())
    return wait(test, test.status, obstacle, at.now);
  const Attempt last = lastAttempt(at, test.meta.uid);
  Decision decision = wait(
      test, test.status,
      last.refusal.empty() ? "its pod is to be created" : "its pod was refused: " + last.refusal,
      at.now);
  if (decision.effect) return decision;
  if (at.now >= last.time + kRetryInterval) return {.effect = podFor(at, test)};
  decision.wakeBy(last.time + kRetryInterval);
  return decision;
}

Decision follow(const Situation& at, const GpuTest& test, const Pod& pod) {
  GpuTest current = test;
  current.status.pod = pod.meta.key();
  auto expected = test.spec.gpus.empty() ? at.expectedGpus() : std::ssize(test.spec.gpus);
  // It tests an RDMA port, and names no GPU.
  if (test.spec.framework == "perftest") expected = 0;
  if (pod.isFinished()) return finish(current, judge(pod, expected), at.now);
  if (pod.phase == PodPhase::Running) {
    current.status.phase = TestPhase::Running;
    return wait(test, current.status, "its pod is still running", at.now);
  }
  const std::string trouble = pod.test ? pod.test->trouble : "";
  return wait(test, current.status,
              "its pod has not started" + (trouble.empty() ? "" : " (" + trouble + ")"), at.now);
}

Decision run(const Situation& at, const GpuTest& test) {
  const auto pod = std::ranges::find_if(
      at.pods, [&](const Pod* candidate) { return isPodOf(at, *candidate, test); });
  if (pod != at.pods.end()) return follow(at, test, **pod);
  if (test.status.pod.empty()) return start(at, test);
  return finish(test, inconclusive("its pod was deleted or preempted"), at.now);
}

/// What is left to do about a test's pod, once the test has its verdict.
Decision clearAway(const Situation& at, const Pod& pod) {
  const auto owner =
      std::ranges::find_if(at.tests, [&](const GpuTest* test) { return isPodOf(at, pod, *test); });
  if (owner == at.tests.end()) return {.effect = Delete<Pod>{pod.meta}};
  const GpuTestStatus& status = (*owner)->status;
  if (!status.verdict) return {};
  if (!pod.isFinished()) return {.effect = Delete<Pod>{pod.meta}};
  if (!status.reportBytes && status.reportProblem.empty()) {
    const Time due = lastAttempt(at, pod.meta.uid).time + kRetryInterval;
    if (at.now < due) return {.wakeAt = due};
    const bool lastTry = at.now >= status.finishedAt.value_or(Time()) + kReportPatience;
    return {.effect = KeepReport{**owner, pod.meta, lastTry}};
  }
  // A pod that ended without passing holds no GPU, and is kept for its log.
  if (status.verdict != Verdict::Passed) return {};
  return {.effect = Delete<Pod>{pod.meta}};
}

}  // namespace

Decision runTests(const Situation& situation) {
  Decision idle;
  for (const Pod* pod : situation.pods) {
    if (!pod->test || !situation.isOwn(*pod) || pod->terminating) continue;
    Decision decision = clearAway(situation, *pod);
    if (decision.effect) return decision;
    idle.wakeBy(decision.wakeAt);
  }
  for (const GpuTest* test : situation.tests) {
    if (test->status.verdict) continue;
    Decision decision = run(situation, *test);
    if (decision.effect) return decision;
    idle.wakeBy(decision.wakeAt);
  }
  return idle;
}

}  // namespace farrier::decide
