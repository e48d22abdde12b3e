#include "decide/checks/tests.h"

#include "base/text.h"
#include "decide/checks/access.h"
#include "decide/checks/verdict.h"
#include "decide/fabric/membership.h"
#include "decide/power/stages.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/drain_scope.h"

namespace farrier::decide {
namespace {

constexpr Duration kRetryInterval = 5s;
/// How long a pod is kept for a report that cannot be fetched.
constexpr Duration kReportPatience = 30s;
/// The kubelet tries a pull several times in this, so a registry's hiccup ends no test.
constexpr Duration kPullPatience = 2min;

Decision finish(const Situation& at, GpuTest test, TestJudgement judgement) {
  test.status = {.phase = TestPhase::Finished,
                 .verdict = judgement.verdict,
                 .reason = std::move(judgement.reason),
                 .pod = test.status.pod,
                 .gpus = std::move(judgement.gpus),
                 .finishedAt = at.now,
                 .imageFailed = judgement.imageFailed};
  for (const GpuVerdict& result : test.status.gpus) {
    const Gpu* gpu = at.report == nullptr
                         ? nullptr
                         : gpuTested(at.report->status.gpus, test.status.gpus, result.id);
    if (gpu != nullptr && !gpu->serial.empty()) test.status.serials[result.id] = gpu->serial;
  }
  // A FabricTest has one Event for all its nodes, once it knows which end is at fault.
  if (test.spec.seat) return {.effect = WriteStatus<GpuTest>{std::move(test)}};
  Notice notice{judgement.verdict != Verdict::Passed,
                fmt::format("Test{}", nameOf(judgement.verdict)), eventNote(test)};
  return {.effect = WriteStatus<GpuTest>{std::move(test)}, .notice = std::move(notice)};
}

/// Shows what the test waits for, or ends it for that reason at its deadline.
Decision wait(const Situation& at, const GpuTest& test, GpuTestStatus status,
              std::string_view state, Duration pulling = {}) {
  const Duration timeout = test.spec.timeout() + pulling;
  const Time deadline = test.meta.createdAt + timeout;
  if (at.now >= deadline)
    return finish(at, test,
                  inconclusive(fmt::format("after {}, {}", formatDuration(timeout), state)));
  status.reason =
      status.phase == TestPhase::Running ? because<"TestRunning">() : because<"TestPending">(state);
  if (status == test.status) return {.wakeAt = deadline};
  return {.effect = WriteStatus<GpuTest>{{test.meta, test.spec, std::move(status)}}};
}

// The test reads the sensors too, and must not fail on a fault that a policy or a person has chosen
// to ignore.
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

// Only Farrier's own image is ever handed GPUs directly. An idle check never is: it must request
// every GPU from the scheduler, so that no job starts beside it.
std::vector<std::string> gpusHandedTo(const Situation& at, const GpuTestSpec& spec) {
  const bool mayBeHanded =
      spec.gpus.empty() && spec.isByPerson() && spec.image.empty() && !spec.usesTool();
  return mayBeHanded && at.node != nullptr ? gpusToHandOver(at) : spec.gpus;
}

std::string obstacleToStart(const Situation& at, const GpuTest& test) {
  if (at.node == nullptr) return fmt::format("there is no node named {}", at.name);
  const auto handed = gpusHandedTo(at, test.spec);
  // A test of ports or with handed GPUs may not reserve every GPU in the scheduler, so only this
  // check keeps it away from a job.
  const bool needsIdleNode = test.spec.seat || test.spec.onlyListens() || handed != test.spec.gpus;
  if (needsIdleNode && gpuJob(at) != nullptr) return "a job is running on the node";
  if (auto obstacle = obstacleToPod(at, handed); !obstacle.empty()) return obstacle;
  const bool isClosed =
      at.node->isTainted() || (at.node->hasTaint(kIntakeTaintKey) && gpuJob(at) == nullptr);
  return test.spec.gpus.empty() || isClosed
             ? ""
             : "the node is not tainted, so a job may be using those GPUs";
}

Decision start(const Situation& at, const GpuTest& test) {
  if (const auto obstacle = obstacleToStart(at, test); !obstacle.empty())
    return wait(at, test, test.status, obstacle);
  if (awaitsCaps(at)) return wait(at, test, test.status, "the node's power caps are changing");
  const PodRequestResult last = at.lastAttempt(test.meta.uid);
  Decision decision = wait(at, test, test.status,
                           last.refusal.empty() ? "its pod has not been created yet"
                                                : "its pod was refused: " + last.refusal);
  if (decision.effect) return decision;
  if (at.now >= last.time + kRetryInterval) {
    StartTestPod pod = podFor(at, test, gpusHandedTo(at, test.spec));
    pod.ignoredFaults = ignoredFaults(at);
    return {.effect = std::move(pod)};
  }
  decision.wakeBy(last.time + kRetryInterval);
  return decision;
}

/// The time that the pod's image pull took, or the most that it may take if it has not finished.
Duration timeToPull(const Situation& at, const Pod& pod, const TestPodDetails& details) {
  if (details.isBeingSetUp) return kLongestPull;
  if (!details.startedAt || !pod.placedAt) return {};
  return std::clamp<Duration>(at.onClusterClock(*details.startedAt) - *pod.placedAt, {},
                              kLongestPull);
}

Decision awaitImage(const Situation& at, const GpuTest& test, const GpuTest& current,
                    const Pod& pod, const std::string& trouble) {
  const std::string state = fmt::format("its image cannot be pulled ({})", trouble);
  const Time giveUpAt = pod.placedAt.value_or(test.meta.createdAt) + kPullPatience;
  if (at.now >= giveUpAt) {
    TestJudgement judgement = inconclusive(state);
    judgement.imageFailed = true;
    return finish(at, current, std::move(judgement));
  }
  Decision decision = wait(at, test, current.status, state, kLongestPull);
  decision.wakeBy(giveUpAt);
  return decision;
}

Decision follow(const Situation& at, const GpuTest& test, const Pod& pod) {
  GpuTest current = test;
  current.status.pod = pod.meta.key();
  const TestPodDetails details = pod.test.value_or(TestPodDetails());
  auto expected = test.spec.gpus.empty() ? at.expectedGpus() : std::ssize(test.spec.gpus);
  if (test.spec.testsNetwork()) expected = 0;
  if (pod.isFinished()) return finish(at, current, judge(pod, expected));
  if (details.isHandedGpus && test.spec.gpus.empty() && gpuJob(at) != nullptr)
    return finish(at, current, inconclusive("it was stopped because a job needs the GPUs"));
  if (pod.phase == PodPhase::Running) {
    current.status.phase = TestPhase::Running;
    if (test.spec.listens()) current.status.address = details.address;
    return wait(at, test, current.status, "its pod is still running", timeToPull(at, pod, details));
  }
  if (details.lacksImage) return awaitImage(at, test, current, pod, details.trouble);
  return wait(
      at, test, current.status,
      "its pod has not started" + (details.trouble.empty() ? "" : " (" + details.trouble + ")"),
      timeToPull(at, pod, details));
}

Decision run(const Situation& at, const GpuTest& test) {
  if (const Pod* pod = at.podOf(test)) return follow(at, test, *pod);
  if (test.status.pod.empty()) return start(at, test);
  return finish(at, test, inconclusive("its pod was deleted or preempted"));
}

/// Saves the report of a finished test, and deletes its pod.
Decision cleanUpTestPod(const Situation& at, const Pod& pod) {
  const auto owner = std::ranges::find_if(at.tests, [&](const GpuTest* test) {
    return pod.test && pod.test->testUid == test->meta.uid;
  });
  if (owner == at.tests.end()) return {.effect = Delete<Pod>{pod.meta}};
  const GpuTestStatus& status = (*owner)->status;
  if (!status.verdict) return {};
  if (!pod.isFinished()) return {.effect = Delete<Pod>{pod.meta}};
  if (!status.reportBytes && status.reportProblem.empty()) {
    const Time due = at.lastAttempt(pod.meta.uid).time + kRetryInterval;
    if (at.now < due) return {.wakeAt = due};
    const bool lastTry = at.now >= status.finishedAt.value_or(Time()) + kReportPatience;
    return {.effect = SaveTestReport{**owner, pod.meta, lastTry}};
  }
  // A pod that ended without passing uses no GPU, and is kept for its log.
  if (status.verdict != Verdict::Passed) return {};
  return {.effect = Delete<Pod>{pod.meta}};
}

}  // namespace

Duration delayBeforeRetry(Duration failingFor) {
  return std::clamp<Duration>(failingFor, 1min, 15min);
}

bool isStillWanted(const Snapshot& snapshot, const GpuTest& test) {
  const std::string& name = test.meta.name;
  if (test.spec.seat) return isWantedByTrial(snapshot, test);
  if (const IdleCheck* check = snapshot.idleCheck(); test.spec.purpose == TestPurpose::IdleCheck) {
    return check != nullptr && (name == check->test || name == check->suspect ||
                                (check->failure && name == check->failure->test));
  }
  if (snapshot.gpuNode == nullptr || !snapshot.gpuNode->status.intake) return false;
  const Intake& intake = *snapshot.gpuNode->status.intake;
  const bool isBurnIn = intake.burnIn && name == intake.burnIn->test;
  if (!test.status.verdict) return isBurnIn && intake.step == IntakeStep::BurnIn;
  return isBurnIn || findBy(intake.failures, &IntakeFailure::test, name) != nullptr;
}

Decision dropAbandonedTests(const Situation& situation) {
  for (const GpuTest* test : situation.tests) {
    if (test->spec.purpose && !test->status.verdict && !isStillWanted(situation, *test))
      return {.effect = Delete<GpuTest>{test->meta}};
  }
  return {};
}

Decision runTests(const Situation& situation) {
  Decision idle;
  for (const Pod* pod : situation.pods) {
    if (!pod->test || !situation.isOwn(*pod) || pod->terminating) continue;
    Decision decision = cleanUpTestPod(situation, *pod);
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
