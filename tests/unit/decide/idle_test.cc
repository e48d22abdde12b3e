#include <nlohmann/json.hpp>

#include "decide/checks/pending_work.h"
#include "decide/limits/test_scheduler.h"
#include "unit/decide/world.h"

namespace farrier::testing {
namespace {

class Idle : public World {
 protected:
  Idle() {
    pods.clear();
    policy.value().idleChecks.enable = true;
    for (Gpu& gpu : report.value().status.gpus) gpu.vendor = "nvidia";
  }

  const IdleCheck& check() const { return gpuNode.value().status.idleCheck.value(); }
  bool isChecking() const {
    return std::ranges::any_of(pods, [](const Pod& pod) { return pod.test && !pod.isFinished(); });
  }
  void beginCheck() {
    pass(10min + 2s);
    ASSERT_TRUE(isChecking()) << check().reason.text;
  }
  void endCheck(const std::string& message = std::string(kBothPassed)) {
    now += 30s;
    endTestPod(message);
    settle();
  }
  std::string statusOf(const char* type) const {
    const NodeCondition* condition = node.value().condition(type);
    return condition == nullptr ? "absent" : condition->status;
  }
};

TEST_F(Idle, ANodeIsCheckedOnceEachIntervalAfterIdleFor) {
  pass(9min);
  addPod("job").usesGpu = true;
  settle();
  pods.clear();
  pass(9min);
  EXPECT_FALSE(isChecking());
  beginCheck();
  endCheck();
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "False");

  const int before = writes;
  addPod("job").usesGpu = true;
  pass(1h);
  pods.clear();
  pass(22h);
  EXPECT_EQ(writes, before);
  pass(1h + 2s);
  EXPECT_TRUE(isChecking());
  EXPECT_THAT(tests, SizeIs(1));
}

TEST_F(Idle, ASuspectIsTestedOnceItIsFreeAndOnlyAFailedTestTakesItOut) {
  beginCheck();
  endCheck();
  addPod("job").usesGpu = true;
  pass(2h);
  suspicion = {now, "it was odd"};
  pods.clear();
  pass(1h);
  EXPECT_FALSE(isChecking());

  addPod("job").usesGpu = true;
  policy.value().idleChecks.testSuspects = true;
  pass(1h);
  EXPECT_THAT(check().reason.text, HasSubstr("it was odd"));
  EXPECT_TRUE(!isChecking() && !tainted() && evicted.empty());
  pods.clear();
  pass(2s);
  ASSERT_TRUE(isChecking());
  endCheck();

  suspicion = {now + 1s, "it was odd again"};
  pass(59min);
  EXPECT_FALSE(isChecking() || tainted());
  pass(2min);
  endCheck(failureOf("compute"));
  pass(2s);
  endCheck(failureOf("compute"));
  EXPECT_TRUE(tainted());
}

// Found by the simulation.
TEST_F(Idle, TimeInWhichNoControllerWatchedIsNotIdleTime) {
  pass(1min);
  controllerStartedAt = now += 1h;
  pass(9min);
  EXPECT_FALSE(isChecking());
  pass(1min + 2s);
  EXPECT_TRUE(isChecking());
}

TEST_F(Idle, NoCheckBeginsOrGoesOnWhereAnythingStandsAgainstIt) {
  const std::vector<std::pair<std::string, std::function<void()>>> obstacles{
      {"a job is using", [&] { addPod("job").usesGpu = true; }},
      {"a process is using", [&] { report.value().status.unclaimedUse = {"a"}; }},
      {"cannot see", [&] { report.value().status.blindToProcesses = true; }},
      {"blind", [&] { report.value().status.blindSpots = {"is blind"}; }},
      {"cordoned", [&] { node.value().cordoned = true; }},
      {"autoscaler",
       [&] {
         node.value().taints = {{"DeletionCandidateOfClusterAutoscaler", "", "PreferNoSchedule"}};
       }},
      {"paused", [&] { fleet.spec.pause = Hold{}; }},
      {"Observe", [&] { policy.value().mode = Mode::Observe; }},
      {"does not enable", [&] { policy.value().idleChecks.enable = false; }},
      {"could use the node", [&] { waiting = {"pod default/train", now}; }}};
  settle();
  const auto clean = std::tuple(node, report, policy, fleet, waiting, pods);
  for (const auto& [reason, set] : obstacles) {
    std::tie(node, report, policy, fleet, waiting, pods) = clean;
    beginCheck();
    set();
    ASSERT_TRUE(step());
    EXPECT_FALSE(isChecking()) << "the very first write must end it: " << reason;
    pass(48h);
    EXPECT_FALSE(isChecking()) << reason;
    EXPECT_THAT(check().reason.text, HasSubstr(reason));
    EXPECT_TRUE(!check().failure && !check().testedAt && check().suspect.empty() && tests.empty());
  }
  for (const decide::Notice& notice : notices) EXPECT_FALSE(notice.warning) << notice.note;
}

TEST_F(Idle, APodThatItsSchedulerHasYetToLookAtGetsASecond) {
  beginCheck();
  waiting = {"pod default/train", now + 1s};
  pass(999ms);
  EXPECT_TRUE(isChecking());
  pass(1ms);
  EXPECT_FALSE(isChecking());
}

TEST_F(Idle, APreemptedCheckIsNoFailureAndIsTriedAgain) {
  beginCheck();
  pods.back().terminating = true;
  settle();
  EXPECT_EQ(notices.back().reason, "IdleCheckGaveWay");
  pods.clear();
  beginCheck();
}

TEST_F(Idle, OneFailureAloneChangesNothing) {
  beginCheck();
  endCheck(failureOf("memory"));
  EXPECT_TRUE(isChecking() && !tainted());
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "absent");
  endCheck();
  EXPECT_TRUE(!check().failure && remediations.empty());
}

TEST_F(Idle, AConfirmedFailureIsRepairedAndItsConditionClearedByThePass) {
  rules().test.skip = true;
  beginCheck();
  endCheck(failureOf("memory"));
  endCheck(failureOf("memory"));
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "True");
  EXPECT_EQ(statusOf("GPUNVBandwidthUnhealthy"), "False");
  EXPECT_TRUE(tainted());
  runTo(Step::Test);
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "True");
  runTo(Step::End);
  EXPECT_EQ(repair().phase, RepairPhase::Succeeded);
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "False");
}

TEST_F(Idle, WithNoRepairAFailureStandsUntilALaterCheckPasses) {
  policy.value().idleChecks.repair = false;
  for (Gpu& gpu : report.value().status.gpus) gpu.vendor = "amd";
  beginCheck();
  endCheck(failureOf("links"));
  endCheck(failureOf("links"));
  EXPECT_TRUE(!tainted() && remediations.empty() && notices.back().needsPerson);
  EXPECT_EQ(statusOf("GPUInterconnectUnhealthy"), "True");
  EXPECT_EQ(statusOf("GPUComputeUnhealthy"), "False");
  EXPECT_EQ(statusOf("GPUNVBandwidthUnhealthy"), "absent");
  pass(24h + 2s);
  endCheck();
  EXPECT_EQ(statusOf("GPUInterconnectUnhealthy"), "False");
  policy.value().idleChecks.enable = false;
  settle();
  EXPECT_EQ(statusOf("GPUInterconnectUnhealthy"), "absent");
}

TEST_F(Idle, AnotherToolsConditionOfTheSameNameIsLeftAlone) {
  setCondition("True", "GPUDCGMUnhealthy");
  beginCheck();
  endCheck();
  EXPECT_EQ(statusOf("GPUDCGMUnhealthy"), "True");
}

TEST_F(Idle, ACheckThatCouldNotTellIsNotRepeatedAtOnce) {
  beginCheck();
  endCheck("no report");
  pass(59min);
  EXPECT_TRUE(!isChecking() && !check().testedAt);
  pass(2min);
  EXPECT_TRUE(isChecking());
}

TEST(TestScheduler, TheLongestUntestedGoesFirstAndAClaimCountsBeforeItIsStored) {
  const FleetPolicy policy{.meta = {"p"}, .idleChecks = {.maxConcurrent = 1}};
  const Node node;
  std::map<std::string, GpuNode> gpuNodes;
  const auto snapshotOf = [&](const std::string& name) {
    return decide::Snapshot{
        .name = name, .node = &node, .gpuNode = &gpuNodes[name], .policy = &policy};
  };
  decide::TestScheduler scheduler;
  for (const auto& [name, age] : {std::pair("lately", 30h), std::pair("long-ago", 90h)}) {
    gpuNodes[name].status.idleCheck =
        IdleCheck{.step = CheckStep::Queued, .testedAt = kEpoch - age};
    scheduler.observe(snapshotOf(name));
  }
  EXPECT_TRUE(scheduler.load("long-ago").hasSlot && !scheduler.load("lately").hasSlot);

  GpuNode running = gpuNodes["long-ago"];
  running.status.idleCheck.value().step = CheckStep::Running;
  scheduler.claim("long-ago", decide::storeStatus(snapshotOf("long-ago"), running.status).claims);
  gpuNodes["never"].status.idleCheck = IdleCheck{.step = CheckStep::Queued};
  scheduler.observe(snapshotOf("never"));
  EXPECT_FALSE(scheduler.load("never").hasSlot);
  EXPECT_THAT(scheduler.claim("long-ago", {}), ElementsAre("never"));
}

TEST(Demand, FitsOnlyANodeThatItsPodCouldUse) {
  const Node node{.meta = {"n"},
                  .labels = {{"pool", "a"}},
                  .taints = {{"gpu", "yes", "NoSchedule"}},
                  .capacity = {{"nvidia.com/gpu", 8}}};
  const auto fits = [&](const char* changes) {
    Json pod = Json::parse(R"({"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}],
      "containers": [{"resources": {"limits": {"nvidia.com/gpu": "8"}}}]}})");
    pod.merge_patch(Json::parse(changes));
    const Pod read = fromJson<Pod>(json(dump(pod)).root());
    return read.demand && read.demand->fits(node);
  };
  for (const char* changes :
       {"{}", R"({"spec": {"nodeSelector": {"pool": "a"}}})",
        R"({"status": {"nominatedNodeName": "n"}})",
        R"({"spec": {"containers": [], "resourceClaims": [{"name": "gpu"}]}})",
        R"({"metadata": {"annotations": {"gpu-fraction": "0.5"}}, "spec": {"containers": []}})"})
    EXPECT_TRUE(fits(changes)) << changes;
  for (
      const char* changes :
      {R"({"spec": {"containers": []}})", R"({"spec": {"nodeName": "m"}})",
       R"({"spec": {"nodeSelector": {"pool": "b"}}})",
       R"({"spec": {"tolerations": [{"key": "gpu", "value": "no"}]}})",
       R"({"status": {"nominatedNodeName": "m"}})",
       R"({"spec": {"schedulingGates": [{"name": "kueue"}]}})",
       R"({"spec": {"containers": [{"resources": {"limits": {"nvidia.com/gpu": "16"}}}]}})",
       R"({"spec": {"containers": [{"resources": {"limits": {"amd.com/gpu": "1"}}}]}})",
       R"({"spec": {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms":
              [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["m"]}]}]}}}}})"})
    EXPECT_FALSE(fits(changes)) << changes;
}

TEST(Demand, AQueuedJobCountsOnlyWhileItWaitsForRoomOnTheNodes) {
  const auto workload = [](const char* status, const char* message) {
    Json object = Json::parse(
        R"({"spec": {"podSets": [{"template": {"spec": {"containers": [{"resources": {"limits": {"amd.com/gpu": 8}}}]}}}]}})");
    object["status"]["conditions"].push_back(
        {{"type", "QuotaReserved"}, {"status", status}, {"message", message}});
    return fromJson<KueueWorkload>(json(dump(object)).root()).demands;
  };
  EXPECT_THAT(workload("False", R"(topology "default" doesn't allow to fit any of 1 pod(s))"),
              SizeIs(1));
  EXPECT_THAT(workload("False", "insufficient unused quota for amd.com/gpu"), IsEmpty());
  EXPECT_THAT(workload("True", "topology"), IsEmpty());

  const auto group = [](const char* phase) {
    const Json object{{"spec", {{"minResources", {{"amd.com/gpu", "64"}}}}},
                      {"status", {{"phase", phase}}}};
    return fromJson<VolcanoPodGroup>(json(dump(object)).root()).demands;
  };
  EXPECT_THAT(group("Running"), IsEmpty());
  decide::PendingGpuJobs pendingWork;
  pendingWork.put("group", group("Pending"), kEpoch);
  EXPECT_EQ(pendingWork.firstFor({.capacity = {{"amd.com/gpu", 8}}}, kEpoch).value().blockedFrom,
            kEpoch + 1s);
  EXPECT_FALSE(pendingWork.firstFor({.capacity = {{"nvidia.com/gpu", 8}}}, kEpoch));
}

}  // namespace
}  // namespace farrier::testing
