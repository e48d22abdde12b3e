#include "decide/limits/test_usage.h"

#include "base/text.h"
#include "decide/checks/idle_fabric.h"
#include "decide/fabric/membership.h"

namespace farrier::decide {
namespace {

FabricPeer peerFor(const Snapshot& snapshot, const FabricTestSpec& test) {
  const FabricMember member = memberOf(snapshot, test.rackLabel);
  return {.name = snapshot.name,
          .kind = test.isCollective() ? member.gpus : "",
          .rack = member.domain()};
}

TestSlotUsage testUsageInIntake(const Snapshot& snapshot, const Intake& intake) {
  const IntakeStep step = intake.step;
  const FleetPolicy* policy = snapshot.policy;
  // A paused node keeps its slot only while its test runs.
  const GpuTest* test = intake.burnIn ? snapshot.test(intake.burnIn->test) : nullptr;
  const bool running = !intake.halted || (test != nullptr && !test->status.verdict);
  TestSlotUsage usage{.slots = policy == nullptr ? 0 : policy->intake.maxConcurrent,
                      .runs = step == IntakeStep::BurnIn && running,
                      .rank = intake.startedAt};
  if (usage.runs || (step == IntakeStep::Queue && !intake.halted))
    usage.queue = intake.policy + "/burn-in";
  if (policy == nullptr || !policy->intake.fabric.enable || intake.halted) return usage;

  const bool proven = intake.hasPassedFabric();
  if (step == IntakeStep::Fabric || (step == IntakeStep::Approval && proven)) {
    FabricPeer& peer = usage.peer.emplace(peerFor(snapshot, policy->intake.fabric.test));
    // The rates are part of the kind, because they set the test's default minimum.
    for (const std::string& rail : intake.rails) {
      const Nic* nic = findBy(intake.nics, &Nic::name, rail);
      peer.kind += fmt::format("{}={} ", rail, nic == nullptr ? 0 : nic->gigabits.value_or(0));
    }
    peer.rails = intake.rails;
    peer.isProven = proven;
    peer.waits = step == IntakeStep::Fabric;
    usage.isInFabricTest =
        !intake.fabricTest.empty() || isInFabricTest(snapshot, FabricPurpose::Intake);
  }
  if (usage.peer || (owesBurnIn(step) && !proven && intake.fabricNote.empty()))
    usage.fabricGroup = intake.policy + "/intake";
  return usage;
}

TestSlotUsage testUsageInService(const Snapshot& snapshot, const IdleCheck& check) {
  const FleetPolicy& policy = *snapshot.policy;
  TestSlotUsage usage;
  if (check.step != CheckStep::Waiting) {
    usage.queue = policy.meta.name + "/idle";
    usage.slots = policy.idleChecks.maxConcurrent;
    usage.runs = usage.givesWay = check.step == CheckStep::Running;
    const bool goesFirst = !check.suspect.empty() || isSuspected(snapshot, check.testedAt);
    usage.rank = goesFirst ? Time::min() : check.testedAt.value_or(Time{});
  }
  if (!policy.idleChecks.fabric.enable) return usage;
  usage.isInFabricTest =
      !check.fabricTest.empty() || isInFabricTest(snapshot, FabricPurpose::IdleCheck);
  if (usage.isInFabricTest || isFreeForFabricCheck(snapshot)) {
    usage.fabricGroup = policy.meta.name + "/idle";
    usage.peer.emplace(peerFor(snapshot, policy.idleChecks.fabric.test)).waits =
        owesFabricCheck(snapshot, check);
  }
  return usage;
}

}  // namespace

TestSlotUsage testUsageOf(const Snapshot& snapshot, const GpuNodeStatus& status) {
  TestSlotUsage usage;
  if (snapshot.node == nullptr) return usage;
  if (const Intake* intake = status.openIntake()) return testUsageInIntake(snapshot, *intake);
  if (status.idleCheck && snapshot.policy != nullptr)
    usage = testUsageInService(snapshot, *status.idleCheck);
  usage.givesWay |= std::ranges::any_of(
      snapshot.tests, [](const GpuTest* test) { return test->spec.seat && !test->status.verdict; });
  return usage;
}

std::vector<const FabricPeer*> nearestFirst(std::vector<const FabricPeer*> peers,
                                            const FabricPeer& own) {
  std::ranges::sort(peers, {}, [&](const FabricPeer* peer) {
    return std::tuple(!peer->waits, peer->rack != own.rack, std::string_view(peer->rack),
                      std::string_view(peer->name));
  });
  return peers;
}

std::optional<TestSlotUsage> testClaimFor(const Snapshot& snapshot, const GpuNodeStatus& next) {
  const TestSlotUsage stored = testUsageOf(snapshot, snapshot.gpuNode->status);
  TestSlotUsage usage = testUsageOf(snapshot, next);
  if (usage.runs || (stored.peer && !usage.peer)) return usage;
  return std::nullopt;
}

}  // namespace farrier::decide
