#include "decide/checks/tests.h"

#include "base/text.h"
#include "decide/checks/verdict.h"

namespace farrier::decide {
namespace {

constexpr Duration kStartInterval = 5s;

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
  std::optional<Notice> notice;
  // A repair announces its own test's end.
  if (test.spec.remediation.empty()) {
    notice = {judgement.verdict != Verdict::Passed,
              fmt::format("Test{}", nameOf(judgement.verdict)),
              fmt::format("GpuTest {}: {}", test.meta.name, test.status.reason)};
  }
  return {.effect = WriteStatus<GpuTest>{std::move(test)}, .notice = std::move(notice)};
}

/// Shows what the test waits for, or ends it for that reason at its deadline.
Decision wait(const GpuTest& test, GpuTestStatus status, std::string_view state, Time now) {
  const std::chrono::seconds timeout(test.spec.timeoutSeconds);
  const Time deadline = test.meta.createdAt + timeout;
  if (now >= deadline) {
    return finish(test, inconclusive(fmt::format("after {}, {}", formatDuration(timeout), state)),
                  now);
  }
  status.reason = fmt::format("Waiting: {}.", state);
  if (status == test.status) return {.wakeAt = deadline};
  return {.effect = WriteStatus<GpuTest>{{test.meta, test.spec, std::move(status)}}};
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
  if (total == 0) return "the node advertises no GPU resource for a test pod to ask for";
  if (total < at.expectedGpus())
    return fmt::format("the node advertises only {} of its {} GPUs", total, at.expectedGpus());
  return {};
}

StartTestPod podFor(const Situation& at, const GpuTest& test) {
  if (test.spec.gpus.empty()) return {test, at.node->capacity};
  StartTestPod pod{test};
  std::ranges::copy_if(at.report->status.gpus, std::back_inserter(pod.direct),
                       [&](const Gpu& gpu) { return contains(test.spec.gpus, gpu.address); });
  return pod;
}

Decision start(const Situation& at, const GpuTest& test) {
  if (const auto obstacle = obstacleToStart(at, test); !obstacle.empty())
    return wait(test, test.status, obstacle, at.now);
  const auto found = at.attempts.find(test.meta.uid);
  const Attempt last = found == at.attempts.end() ? Attempt{} : found->second;
  Decision decision = wait(
      test, test.status,
      last.refusal.empty() ? "its pod is to be created" : "its pod was refused: " + last.refusal,
      at.now);
  if (decision.effect) return decision;
  if (at.now >= last.time + kStartInterval) return {.effect = podFor(at, test)};
  decision.wakeBy(last.time + kStartInterval);
  return decision;
}

Decision follow(const Situation& at, const GpuTest& test, const Pod& pod) {
  GpuTest current = test;
  current.status.pod = pod.meta.key();
  const auto expected = test.spec.gpus.empty() ? at.expectedGpus() : std::ssize(test.spec.gpus);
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

// A pod that ended without passing holds no GPU, and is kept for its log.
bool isSpent(const Situation& at, const Pod& pod) {
  if (!pod.test || !at.isOwn(pod) || pod.terminating) return false;
  return std::ranges::none_of(at.tests, [&](const GpuTest* test) {
    const auto& verdict = test->status.verdict;
    return isPodOf(at, pod, *test) &&
           (!verdict || (verdict != Verdict::Passed && pod.isFinished()));
  });
}

}  // namespace

Decision runTests(const Situation& situation) {
  for (const Pod* pod : situation.pods) {
    if (isSpent(situation, *pod)) return {.effect = Delete<Pod>{pod->meta}};
  }
  Decision idle;
  for (const GpuTest* test : situation.tests) {
    if (test->status.verdict) continue;
    Decision decision = run(situation, *test);
    if (decision.effect) return decision;
    idle.wakeBy(decision.wakeAt);
  }
  return idle;
}

}  // namespace farrier::decide
