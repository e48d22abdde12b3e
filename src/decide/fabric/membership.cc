#include "decide/fabric/membership.h"

#include "base/text.h"
#include "decide/repair/drain_scope.h"

namespace farrier::decide {
namespace {

bool hasTrialIn(const FabricTest& test, const std::string& node, bool onlyRunning) {
  return std::ranges::any_of(test.status.trials, [&](const Trial& trial) {
    return !(onlyRunning && trial.endedAt) && contains(trial.nodes, node);
  });
}

bool hasOtherTest(const Snapshot& at, const std::string& name) {
  const auto isOther = [&](const GpuTest* test) {
    return !test->status.verdict && (!test->spec.seat || test->spec.seat->fabricTest != name);
  };
  const auto isInOther = [&](const FabricTest* test) {
    return test->meta.name != name && hasTrialIn(*test, at.name, true);
  };
  return std::ranges::any_of(at.tests, isOther) || std::ranges::any_of(at.fabricTests, isInOther);
}

std::string obstacleOfIdleCheck(const Snapshot& at, const std::string& name) {
  if (auto whyForbidden = whyChecksAreForbidden(at); !whyForbidden.empty()) return whyForbidden;
  const IdleCheck* check = at.idleCheck();
  if (check == nullptr || !at.policy->idleChecks.fabric.enable || check->fabricTest != name)
    return "the node has not joined the test";
  if (at.gpuNode->status.phase != NodePhase::InService || at.node->isTainted() || check->failure ||
      at.node->hasTaint(kIntakeTaintKey))
    return "the node is faulty or out of service";
  if (at.node->cordoned || at.node->isBeingScaledDown())
    return "the Node is cordoned, or is about to be removed";
  if (at.report->status.blindToProcesses)
    return "its agent cannot see which processes use the GPUs";
  return check->step == CheckStep::Running ? "an idle check needs its GPUs" : "";
}

std::string obstacleOfIntake(const Snapshot& at, const FabricTest& test) {
  const Intake* intake = at.openIntake();
  const bool isPartner = contains(test.spec.provenNodes, at.name);
  if (intake == nullptr && isPartner) return {};
  if (intake != nullptr && intake->halted) return "its intake is paused";
  const bool hasJoined = intake != nullptr && intake->fabricTest == test.meta.name;
  return isPartner || hasJoined ? "" : "the node has not joined the test";
}

}  // namespace

FabricMember memberOf(const Snapshot& at, const std::string& rackLabel) {
  FabricMember member{at.name};
  if (at.node == nullptr || at.report == nullptr || at.report->status.gpus.empty()) return member;
  const Gpu& gpu = at.report->status.gpus.front();
  member.gpus = shorten(printable(fmt::format("{} {} {}", at.expectedGpus(), gpu.vendor,
                                              gpu.model.empty() ? gpu.deviceId : gpu.model)),
                        80);
  member.rack = rackLabel.empty() ? at.node->rack() : at.node->label(rackLabel);
  member.clique = at.node->label("nvidia.com/gpu.clique");
  return member;
}

std::string obstacleToTrial(const Snapshot& at, const FabricTest& test) {
  if (at.node == nullptr) return "there is no such Node";
  if (!at.node->isReady()) return "the Node is not Ready";
  if (at.report == nullptr || at.gpuNode == nullptr || at.report->status.gpus.empty())
    return "its agent has reported no GPU";
  if (gpuJob(at) != nullptr) return "a job is using its GPUs";
  if (!at.report->status.unclaimedUse.empty())
    return "a process is using a GPU that no pod asked for";
  if (at.isInDriverUpgrade()) return "its GPU driver is being upgraded";
  if (const Remediation* open = at.openRemediation(); open != nullptr && open->status.isPastTaint())
    return "the node is being repaired";
  if (at.node->usesMps() && test.spec.isCollective()) return "MPS shares its GPUs";
  if (hasOtherTest(at, test.meta.name)) return "another test needs its GPUs";
  if (!test.spec.purpose) return {};
  if (auto paused = whyPausedByPerson(at.gpuNode, at.fleet); !paused.empty()) return paused;
  return test.spec.purpose == FabricPurpose::Intake ? obstacleOfIntake(at, test)
                                                    : obstacleOfIdleCheck(at, test.meta.name);
}

// A pod that tolerates every taint and never starts must not stop a whole delivery.
std::string obstacleToTrial(const Snapshot& at, const FabricTest& test, Time now) {
  if (at.waiting && now >= at.waiting->blockedFrom && at.openIntake() == nullptr)
    return fmt::format("{} could use the node", printable(at.waiting->name));
  return obstacleToTrial(at, test);
}

bool isWantedByTrial(const Snapshot& at, const GpuTest& test) {
  const FabricSeat seat = test.spec.seat.value_or(FabricSeat());
  const FabricTest* owner = at.fabricTest(seat.fabricTest);
  if (owner == nullptr || seat.trial < 0 || seat.trial >= std::ssize(owner->status.trials) ||
      test.meta.name != owner->testOf(seat.trial, seat.member))
    return false;
  const bool isEvidence =
      test.status.verdict.value_or(Verdict::Passed) != Verdict::Passed && !test.spec.onlyListens();
  return isEvidence || !owner->status.trials[static_cast<std::size_t>(seat.trial)].endedAt;
}

bool isInFabricTest(const Snapshot& at, FabricPurpose purpose) {
  return std::ranges::any_of(at.fabricTests, [&](const FabricTest* test) {
    return test->spec.purpose == purpose && !test->status.verdict;
  });
}

const FabricTest* fabricTestToJoin(const Snapshot& at, FabricPurpose purpose) {
  const auto found = std::ranges::find_if(at.fabricTests, [&](const FabricTest* test) {
    return test->spec.purpose == purpose && !test->status.verdict &&
           contains(test->spec.nodeNames, at.name) && !hasTrialIn(*test, at.name, false);
  });
  return found == at.fabricTests.end() ? nullptr : *found;
}

Decision startFabricTest(const Snapshot& at, FabricTestSpec spec, Time now) {
  TestSlotUsage usage = testUsageOf(at, at.gpuNode->status);
  usage.isInFabricTest = true;
  const auto attempt = fmt::format("{}/{}", formatTime(now), at.gpuNode->meta.resourceVersion);
  return {.effect = Create<FabricTest>{{{derivedName(at.name, "fabric-" + shortHash(attempt))},
                                        std::move(spec)}},
          .claims = {.test = std::move(usage)}};
}

}  // namespace farrier::decide
