#include "decide/checks/tests.h"

#include "base/text.h"
#include "decide/checks/verdict.h"
#include "decide/power/stages.h"
#include "decide/repair/drain_scope.h"

namespace farrier::decide {
namespace {

constexpr Duration kRetryInterval = 5s;
/// How long a pod is kept for a report that cannot be fetched.
constexpr Duration kReportPatience = 30s;

Decision finish(const Situation& at, GpuTest test, Judgement judgement) {
  test.status = {.phase = TestPhase::Finished,
                 .verdict = judgement.verdict,
                 .reason = std::move(judgement.reason),
                 .pod = test.status.pod,
                 .gpus = std::move(judgement.gpus),
                 .finishedAt = at.now};
  for (const GpuVerdict& result : test.status.gpus) {
    const Gpu* gpu = at.report == nullptr
                         ? nullptr
                         : gpuTested(at.report->status.gpus, test.status.gpus, result.id);
    if (gpu != nullptr && !gpu->serial.empty()) test.status.serials[result.id] = gpu->serial;
  }
  if (test.spec.onlyListens()) return {.effect = WriteStatus<GpuTest>{std::move(test)}};
  Notice notice{judgement.verdict != Verdict::Passed,
                fmt::format("Test{}", nameOf(judgement.verdict)), eventNote(test)};
  return {.effect = WriteStatus<GpuTest>{std::move(test)}, .notice = std::move(notice)};
}

/// Shows what the test waits for, or ends it for that reason at its deadline.
Decision wait(const Situation& at, const GpuTest& test, GpuTestStatus status,
              std::string_view state) {
  const std::chrono::seconds timeout = test.spec.timeout();
  const Time deadline = test.meta.createdAt + timeout;
  if (at.now >= deadline)
    return finish(at, test,
                  inconclusive(fmt::format("after {}, {}", formatDuration(timeout), state)));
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
std::string unregisteredGpus(const Node& node) {
  for (const auto& [resource, capacity] : node.capacity) {
    const auto found = node.allocatable.find(resource);
    const std::int64_t allocatable = found == node.allocatable.end() ? 0 : found->second;
    if (allocatable < capacity)
      return fmt::format("only {} of {} {} are allocatable", allocatable, capacity, resource);
  }
  return {};
}

std::string obstacleToStart(const Situation& at, const GpuTest& test) {
  if (at.node == nullptr) return fmt::format("there is no node named {}", at.name);
  // It asks for no GPU, so nothing else keeps it from taking a job's bandwidth.
  if (test.spec.onlyListens() && gpuHolder(at) != nullptr) return "a job is running on the node";
  if (test.spec.gpus.empty()) return obstacleToPod(at);
  if (auto missing = unregisteredGpus(*at.node); !missing.empty()) return missing;
  for (const std::string& address : test.spec.gpus) {
    if (at.report == nullptr || findBy(at.report->status.gpus, &Gpu::address, address) == nullptr)
      return fmt::format("the node's agent reports no GPU at {}", address);
  }
  // A pod that is handed its GPUs asks the scheduler for none, so nothing else keeps it off a
  // job's.
  return at.node->isTainted() ? "" : "the node is not tainted, so a job may have those GPUs";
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
    return wait(at, test, test.status, obstacle);
  if (awaitsCaps(at)) return wait(at, test, test.status, "the node's power caps are changing");
  const Attempt last = lastAttempt(at, test.meta.uid);
  Decision decision = wait(
      at, test, test.status,
      last.refusal.empty() ? "its pod is to be created" : "its pod was refused: " + last.refusal);
  if (decision.effect) return decision;
  if (at.now >= last.time + kRetryInterval) return {.effect = podFor(at, test)};
  decision.wakeBy(last.time + kRetryInterval);
  return decision;
}

Decision follow(const Situation& at, const GpuTest& test, const Pod& pod) {
  GpuTest current = test;
  current.status.pod = pod.meta.key();
  auto expected = test.spec.gpus.empty() ? at.expectedGpus() : std::ssize(test.spec.gpus);
  if (test.spec.testsPorts()) expected = 0;
  if (pod.isFinished()) return finish(at, current, judge(pod, expected));
  if (pod.phase == PodPhase::Running) {
    current.status.phase = TestPhase::Running;
    if (test.spec.onlyListens() && pod.test) current.status.address = pod.test->address;
    return wait(at, test, current.status, "its pod is still running");
  }
  const std::string trouble = pod.test ? pod.test->trouble : "";
  return wait(at, test, current.status,
              "its pod has not started" + (trouble.empty() ? "" : " (" + trouble + ")"));
}

Decision run(const Situation& at, const GpuTest& test) {
  if (const Pod* pod = at.podOf(test)) return follow(at, test, *pod);
  if (test.status.pod.empty()) return start(at, test);
  return finish(at, test, inconclusive("its pod was deleted or preempted"));
}

/// What is left to do about a test's pod, once the test has its verdict.
Decision clearAway(const Situation& at, const Pod& pod) {
  const auto owner = std::ranges::find_if(at.tests, [&](const GpuTest* test) {
    return pod.test && pod.test->testUid == test->meta.uid;
  });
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

std::string obstacleToPod(const Situation& at) {
  if (auto missing = unregisteredGpus(*at.node); !missing.empty()) return missing;
  if (!vendorsToClaim(at).empty()) return {};
  std::int64_t total = 0;
  for (const auto& [resource, capacity] : at.node->capacity) total += capacity;
  if (total == 0) return "the node advertises no GPU resource for a test pod to ask for";
  if (total < at.expectedGpus())
    return fmt::format("the node advertises only {} of its {} GPUs", total, at.expectedGpus());
  return {};
}

bool isStillWanted(const Snapshot& snapshot, const GpuTest& test) {
  const std::string& name = test.meta.name;
  if (test.spec.onlyListens()) return name == snapshot.testLoad.listensWith;
  if (const IdleCheck* check = snapshot.idleCheck(); test.spec.purpose == TestPurpose::IdleCheck) {
    return check != nullptr && (name == check->test || name == check->suspect ||
                                (check->failure && name == check->failure->test));
  }
  if (snapshot.record == nullptr || !snapshot.record->status.intake) return false;
  const Intake& intake = *snapshot.record->status.intake;
  const bool isBurnIn = intake.burnIn && name == intake.burnIn->test;
  const Pairing* pairing = findBy(intake.pairings, &Pairing::test, name);
  if (!test.status.verdict)
    return (isBurnIn && intake.step == IntakeStep::BurnIn) || pairing != nullptr;
  return isBurnIn || (intake.isOpen() && pairing != nullptr) ||
         findBy(intake.failures, &IntakeFailure::test, name) != nullptr;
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
