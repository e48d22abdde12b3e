#include "decide/checks/idle.h"

#include "base/text.h"
#include "decide/checks/access.h"
#include "decide/checks/idle_fabric.h"
#include "decide/checks/verdict.h"
#include "decide/fabric/membership.h"
#include "decide/reasons/reasons.h"
#include "decide/repair/drain_scope.h"

namespace farrier::decide {
namespace {

/// Nodes that fall due together all join the queue in this time, so the one that has gone longest
/// without a test is first.
constexpr Duration kTimeToLineUp = 2s;
constexpr Duration kLookAgain = 1min;
constexpr Duration kRetryAfterInconclusive = 1h;
/// A workload can make its node a suspect again and again, but cannot keep it under test.
constexpr Duration kLeastTimeBetweenChecks = 1h;

// The text names no pod, because a reason that changed with every job would cost a write for every
// job.
std::string obstacleToCheck(const Situation& at) {
  if (auto whyForbidden = whyChecksAreForbidden(at); !whyForbidden.empty()) return whyForbidden;
  if (!at.whySuspended.empty()) return at.whySuspended;
  if (!at.whyUnknown.empty()) return at.whyUnknown;
  const auto isFault = [](const Cause& cause) {
    return cause.condition.empty() && cause.code != kIdleCheckFailed;
  };
  if (at.gpuNode->status.phase != NodePhase::InService || at.node->isTainted() ||
      at.node->hasTaint(kIntakeTaintKey) || std::ranges::any_of(at.everyCause(), isFault))
    return "the node is faulty or out of service";
  if (!at.node->isReady() || at.node->cordoned) return "the Node is cordoned or not Ready";
  if (at.node->isBeingScaledDown()) return "an autoscaler is about to remove the node";
  if (gpuHolder(at) != nullptr) return "a job is using its GPUs";
  if (at.node->usesMps()) return "MPS shares its GPUs, so a check cannot keep jobs away from them";
  if (!at.report->status.unclaimedUse.empty())
    return "a process is using a GPU that no pod asked for";
  if (at.report->status.blindToProcesses)
    return "its agent cannot see which processes use the GPUs";
  const bool otherTest = std::ranges::any_of(at.tests, [](const GpuTest* test) {
    return !test->status.verdict && test->spec.purpose != TestPurpose::IdleCheck;
  });
  return otherTest ? "another test needs its GPUs" : obstacleToPod(at, {});
}

bool blocksWork(const Situation& at) {
  return at.waiting && at.now >= at.waiting->blockedFrom;
}

std::string reasonToStop(const Situation& at) {
  return at.waiting && blocksWork(at)
             ? fmt::format("{} could use the node", printable(at.waiting->name))
             : obstacleToCheck(at);
}

std::string reasonToStop(const Situation& at, const GpuTest& test) {
  if (test.spec.purpose == TestPurpose::IdleCheck) return reasonToStop(at);
  const FabricTest* owner = test.spec.seat ? at.fabricTest(test.spec.seat->fabricTest) : nullptr;
  return owner == nullptr ? "" : obstacleToTrial(at, *owner, at.now);
}

Decision store(const Situation& at, IdleCheck check, Decision decision = {}) {
  if (check == at.gpuNode->status.idleCheck) return {.wakeAt = decision.wakeAt};
  GpuNodeStatus status = at.gpuNode->status;
  status.idleCheck = std::move(check);
  Decision write = storeStatus(at, std::move(status));
  decision.effect = std::move(write.effect);
  decision.claims = std::move(write.claims);
  return decision;
}

Decision wait(const Situation& at, IdleCheck check, Reason reason, Decision decision = {}) {
  check.step = CheckStep::Waiting;
  check.queuedAt.reset();
  check.reason = std::move(reason);
  return store(at, std::move(check), std::move(decision));
}

Decision start(const Situation& at, IdleCheck check) {
  const auto attempt = fmt::format("{}/{}", formatTime(at.now), check.test);
  check.step = CheckStep::Running;
  check.queuedAt.reset();
  check.retryAt.reset();
  check.test = derivedName(at.name, "idle-" + shortHash(attempt));
  check.reason =
      check.suspect.empty() ? because<"CheckRunning">() : because<"SecondCheckRunning">();
  return store(at, std::move(check));
}

void notePass(IdleCheck& check, std::optional<Time> time) {
  check.testedAt = time;
  check.retryAt.reset();
  check.suspect.clear();
  check.failure.reset();
}

/// Any other test that passed counts as an idle check, if it covered as much.
void noteOtherPasses(const Situation& at, IdleCheck& check) {
  for (const GpuTest* test : at.tests) {
    const GpuTestSpec& spec = test->spec;
    const bool sameTool =
        !spec.usesTool() || (check.failure && check.failure->framework == spec.framework);
    const bool whole = (spec.gpus.empty() || std::ssize(spec.gpus) >= at.expectedGpus()) &&
                       spec.recipeYaml.empty() && !spec.testsNetwork();
    const GpuTest* suspect = at.test(check.suspect);
    const bool isLater =
        test->status.finishedAt > check.testedAt &&
        (suspect == nullptr || test->status.finishedAt > suspect->status.finishedAt);
    if (test->status.verdict == Verdict::Passed && spec.purpose != TestPurpose::IdleCheck &&
        sameTool && whole && isLater)
      notePass(check, test->status.finishedAt);
  }
}

bool isOfInterconnect(std::string_view test) {
  const std::string name = lowercase(test.substr(0, test.find(':')));
  return name.contains("link") || name.contains("xgmi") || name.contains("pcie") ||
         name.contains("nvbandwidth");
}

CheckFailure failureIn(const Situation& at, const GpuTest& test) {
  const std::string& framework = test.spec.framework;
  CheckFailure failure{at.now, test.meta.name, framework, test.status.reason.text, at.node->bootId};
  const auto note = [&](std::string_view name) {
    const bool copies = framework == "nccl" || framework == "nvbandwidth" || isOfInterconnect(name);
    (copies ? failure.interconnect : failure.memoryOrCompute) = true;
  };
  for (const GpuVerdict& gpu : test.status.gpus) {
    if (gpu.verdict != Verdict::Failed) continue;
    const Gpu* known = at.report == nullptr ? nullptr : gpuWithId(at.report->status.gpus, gpu.id);
    if (failure.address.empty() && known != nullptr) failure.address = known->address;
    // The message names the worst test, even where there was no room to list them.
    note(gpu.message);
    for (const TestResult& result : gpu.tests) {
      if (result.verdict == Verdict::Failed) note(result.name);
    }
  }
  return failure;
}

Decision conclude(const Situation& at, IdleCheck check, const GpuTest& test) {
  const GpuTestStatus& result = test.status;
  if (result.verdict == Verdict::Failed && check.suspect.empty()) {
    check.suspect = test.meta.name;
    return start(at, std::move(check));
  }
  check.idleSince.reset();
  Decision decision;
  if (result.verdict == Verdict::Passed) {
    if (check.failure)
      decision.notice = Notice{false, "IdleCheckPassed",
                               "An idle check has passed, which clears the earlier failure."};
    notePass(check, at.now);
  } else if (result.verdict == Verdict::Failed) {
    check.testedAt = at.now;
    check.suspect.clear();
    check.failure = failureIn(at, test);
    decision.notice =
        callPerson("IdleCheckFailed",
                   fmt::format("Two idle checks in a row have failed. {} Read `farrier report {}`.",
                               result.reason.text, test.meta.name));
  } else {
    check.retryAt =
        at.now + std::min(kRetryAfterInconclusive,
                          at.policy == nullptr ? Duration::max() : at.policy->idleChecks.interval);
  }
  return wait(at, std::move(check), result.reason, std::move(decision));
}

Decision follow(const Situation& at, IdleCheck check) {
  const GpuTest* test = at.test(check.test);
  if (test != nullptr && test->status.verdict && at.node != nullptr)
    return conclude(at, std::move(check), *test);
  const Pod* pod = test == nullptr ? nullptr : at.podOf(*test);
  if (pod != nullptr && pod->isFinished() && !pod->terminating && at.node != nullptr) return {};

  std::string why = reasonToStop(at);
  const bool podIsGone =
      pod != nullptr ? pod->terminating : test != nullptr && !test->status.pod.empty();
  if (why.empty() && podIsGone) why = "its pod was preempted or deleted";
  if (!why.empty()) {
    check.idleSince.reset();
    check.test.clear();
    const auto note = because<"CheckStopped">(why);
    return wait(at, std::move(check), note,
                {.notice = Notice{false, "IdleCheckGaveWay", note.text}});
  }
  if (test != nullptr)
    return {.wakeAt = at.waiting ? std::optional(at.waiting->blockedFrom) : std::nullopt};
  GpuTest wanted{.meta = {.name = check.test}, .spec = at.policy->idleChecks.test.specFor({})};
  wanted.spec.nodeName = at.name;
  wanted.spec.purpose = TestPurpose::IdleCheck;
  return {.effect = Create<GpuTest>{std::move(wanted)}};
}

Decision plan(const Situation& at, IdleCheck check) {
  noteOtherPasses(at, check);
  if (const auto whyForbidden = whyChecksAreForbidden(at); !whyForbidden.empty()) {
    check.idleSince.reset();
    return wait(at, std::move(check), because<"ChecksNotAllowed">(whyForbidden));
  }
  const IdleCheckPolicy& rules = at.policy->idleChecks;
  Time due = dueAt(check, rules);
  Duration idleFor = rules.idleFor;
  const bool isSuspect = rules.testSuspects && isSuspected(at, check.testedAt);
  if (isSuspect) {
    due = std::min(due, check.testedAt.value_or(Time{}) + kLeastTimeBetweenChecks);
    idleFor = {};
  }
  due = std::max(due, check.retryAt.value_or(Time{}));
  if (at.now < due - idleFor) {
    check.idleSince.reset();
    Reason reason = because<"CheckNotDue">(describeTime(due));
    if (check.retryAt) prependNote(reason, because<"LastCheckInconclusive">());
    return wait(at, std::move(check), reason, {.wakeAt = due - idleFor});
  }
  if (const auto obstacle = obstacleToCheck(at); !obstacle.empty()) {
    check.idleSince.reset();
    Reason reason = because<"CheckBlocked">(obstacle);
    if (isSuspect) appendNote(reason, because<"NodeIsSuspect">(at.suspicion->why));
    return wait(at, std::move(check), reason);
  }
  check.idleSince = std::max(check.idleSince.value_or(at.now), at.watchedSince);
  if (const Time from = std::max(due, *check.idleSince + idleFor); at.now < from)
    return wait(at, std::move(check), because<"CheckScheduled">(describeTime(from)),
                {.wakeAt = from});
  if (blocksWork(at))
    return wait(at, std::move(check),
                because<"CheckBlocked">("a pending GPU job could use the node"),
                {.wakeAt = at.now + kLookAgain});

  check.step = CheckStep::Queued;
  check.queuedAt = check.queuedAt.value_or(at.now);
  check.reason = because<"CheckQueued">();
  const Time linedUp = *check.queuedAt + kTimeToLineUp;
  if (at.now < linedUp) return store(at, std::move(check), {.wakeAt = linedUp});
  if (at.waiting) return store(at, std::move(check), {.wakeAt = at.waiting->blockedFrom});
  return at.testAvailability.hasSlot ? start(at, std::move(check)) : store(at, std::move(check));
}

}  // namespace

Time dueAt(const IdleCheck& check, const IdleCheckPolicy& rules) {
  return check.testedAt && check.suspect.empty() ? *check.testedAt + rules.interval
                                                 : check.enabledAt;
}

bool isCheckOverdue(const GpuNodeStatus& status, const IdleCheckPolicy& rules, Time now) {
  const auto& check = status.idleCheck;
  if (!check || status.phase != NodePhase::InService) return false;
  const Time due = check->testedAt ? *check->testedAt + rules.interval : check->enabledAt;
  return now >= due + rules.interval;
}

Decision yieldToJobs(const Situation& situation) {
  if (situation.gpuNode == nullptr) return {};
  Decision idle;
  for (const GpuTest* test : situation.tests) {
    const Pod* pod = test->spec.givesWay() ? situation.podOf(*test) : nullptr;
    if (pod == nullptr || pod->terminating || pod->isFinished()) continue;
    if (!reasonToStop(situation, *test).empty()) return {.effect = Delete<Pod>{pod->meta}};
    if (situation.waiting && !blocksWork(situation)) idle.wakeBy(situation.waiting->blockedFrom);
  }
  return idle;
}

Decision checkWhenIdle(const Situation& situation) {
  const IdleCheck* stored = situation.idleCheck();
  const FleetPolicy* policy = situation.policy;
  if (stored == nullptr &&
      (policy == nullptr || !policy->idleChecks.enable || !policy->problems.empty()))
    return {};
  IdleCheck check = stored == nullptr ? IdleCheck{.enabledAt = situation.now} : *stored;
  return check.step == CheckStep::Running ? follow(situation, std::move(check))
                                          : plan(situation, std::move(check));
}

}  // namespace farrier::decide
