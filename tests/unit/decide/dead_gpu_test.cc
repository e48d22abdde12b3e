#include "base/text.h"
#include "unit/decide/world.h"

namespace farrier::testing {
namespace {

/// The pod "job" has GPU a, and "other" has GPU b. The repair must wait for everything.
class DeadGpu : public World {
 protected:
  DeadGpu() {
    addPod("other").usesGpu = true;
    for (Pod& pod : pods) pod.load.gpuUnits = 1;
    rules().drain.letJobsFinish = 30min;
    rules().maintenanceWindows = {{{std::chrono::Sunday}, 23h, 1min}};
    pool.othersInRepair = 1;
  }
  void kill(const std::string& code = "Xid79") {
    fault(code);
    report.value().status.faults.back().pods = {pods.front().meta.uid};
    settle();
  }
  std::int64_t calls() const {
    return std::ranges::count(notices, "JobOnDeadGpu", &decide::Notice::reason);
  }
};

TEST_F(DeadGpu, OnlyItsPodIsEvictedAndAtOnce) {
  kill();
  EXPECT_THAT(evicted, ElementsAre("job"));
  EXPECT_FALSE(repair().usesSlot());
  EXPECT_EQ(repair().drain.pods.at(0).evictedAt, now);
  pass(29min);
  EXPECT_THAT(evicted, ElementsAre("job"));
  EXPECT_THAT(repair().reason.text, HasSubstr("default/other"));
}

TEST_F(DeadGpu, AFaultThatAJobMaySurviveEvictsNothingEarly) {
  kill("Xid119");
  EXPECT_THAT(evicted, IsEmpty());
  rules().deadGpus.faults = {"xid119"};
  settle();
  EXPECT_THAT(evicted, ElementsAre("job"));
}

TEST_F(DeadGpu, APodThatTheAgentDidNotSeeGoesOnlyIfItHadEveryGpu) {
  fault();
  settle();
  EXPECT_THAT(evicted, IsEmpty());
  node.value().capacity["amd.com/gpu"] = 1;
  settle();
  EXPECT_THAT(evicted, IsEmpty()) << "a GPU has left the capacity";
  node.value().capacity["amd.com/gpu"] = 8;
  pods.front().load.gpuUnits = 2;
  settle();
  EXPECT_THAT(evicted, IsEmpty()) << "the GPUs are shared by time";
  pods.front().load.gpuUnits = 8;
  pods.front().placedAt = now + 1s;
  settle();
  EXPECT_THAT(evicted, IsEmpty()) << "the pod came after the fault";
  pods.front().placedAt = now;
  pods.front().load.countsClaims = true;
  settle();
  EXPECT_THAT(evicted, IsEmpty()) << "its claims may be for NICs";
  pods.front().load.countsClaims = false;
  settle();
  EXPECT_THAT(evicted, ElementsAre("job"));
}

TEST_F(DeadGpu, APodWithEveryGpuThatIsLeftStaysEvenIfTheGpuNodeIsNew) {
  fault("GpuMissing");
  report.value().status.gpus.erase(report.value().status.gpus.begin());
  node.value().capacity["amd.com/gpu"] = 1;
  gpuNode.reset();
  settle();
  EXPECT_EQ(repair().step, Step::Queue);
  EXPECT_THAT(evicted, IsEmpty());
}

TEST_F(DeadGpu, AnUncontainedMemoryErrorSparesTheInstancesOfMig) {
  report.value().status.migInstances["a"] = 7;
  kill("Xid95");
  EXPECT_THAT(evicted, IsEmpty());
  kill("Xid79");
  EXPECT_THAT(evicted, ElementsAre("job"));
}

TEST_F(DeadGpu, APodThatDoesNotStopCallsAPersonOnce) {
  kill();
  pods.front().graceEndsAt = now + 30s;
  pass(5min);
  EXPECT_EQ(calls(), 0);
  pass(20min);
  EXPECT_EQ(calls(), 1);
  EXPECT_EQ(gpuNode.value().status.attention, "JobOnDeadGpu");
  stopEvictedPods();
  settle();
  EXPECT_EQ(gpuNode.value().status.attention, "");
}

TEST_F(DeadGpu, NothingIsEvictedInObserve) {
  policy.value().mode = Mode::Observe;
  kill();
  EXPECT_THAT(evicted, IsEmpty());
}

TEST_F(DeadGpu, NothingIsEvictedBeforeAnApproval) {
  policy.value().mode = Mode::Approve;
  kill();
  EXPECT_THAT(evicted, IsEmpty());
  remediations.back().spec.approved = true;
  settle();
  EXPECT_THAT(evicted, ElementsAre("job"));
}

TEST_F(DeadGpu, TheBreakerAHoldAPauseAndIgnoredNamespacesStillApply) {
  fault("Xid119");
  settle();
  pool.breakerTripped = true;
  kill();
  pool.breakerTripped = false;
  gpuNode.value().spec.hold = Hold();
  settle();
  gpuNode.value().spec.hold.reset();
  fleet.spec.pause = Hold();
  settle();
  fleet.spec.pause.reset();
  rules().drain.ignoreNamespaces = {"default"};
  settle();
  EXPECT_THAT(evicted, IsEmpty());
  rules().drain.ignoreNamespaces.clear();
  settle();
  EXPECT_THAT(evicted, ElementsAre("job"));
}

TEST_F(DeadGpu, ABudgetCallsAPersonOnceAndSparesTheOtherJobsMeanwhile) {
  rules() = {.enable = true};
  pool.othersInRepair = 0;
  budget = "The disruption budget b needs 4 healthy pods";
  kill();
  EXPECT_EQ(gpuNode.value().status.attention, "JobOnDeadGpu");
  EXPECT_THAT(repair().reason.text, HasSubstr("budget b"));
  pass(1h);
  EXPECT_EQ(calls(), 1);
  EXPECT_FALSE(repair().usesSlot());
  EXPECT_THAT(repair().drain.pods, SizeIs(1));
  budget.clear();
  pass(6s);
  EXPECT_THAT(evicted, ElementsAre("job", "other"));
  EXPECT_EQ(gpuNode.value().status.attention, "");
}

TEST_F(DeadGpu, OneThatDiesDuringABlockedDrainCallsAPersonToo) {
  rules() = {.enable = true};
  pool.othersInRepair = 0;
  budget = "The disruption budget b needs 4 healthy pods";
  kill("Xid119");
  EXPECT_EQ(repair().step, Step::Drain);
  kill();
  EXPECT_EQ(calls(), 1);
}

TEST_F(DeadGpu, FreeingAJobDoesNotUseUpTheOnlyAttempt) {
  rules() = {.enable = true};
  rules().recovery.maxRuns = 1;
  kill();
  EXPECT_THAT(evicted, ElementsAre("job"));
  pool.othersInRepair = 0;
  runTo(Step::End);
  EXPECT_EQ(repair().phase, RepairPhase::Succeeded);
  EXPECT_EQ(repair().person.pauses, 0);
}

}  // namespace
}  // namespace farrier::testing
