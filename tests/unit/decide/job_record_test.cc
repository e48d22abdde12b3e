#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "decide/jobs/job.h"
#include "decide/jobs/job_verdict.h"
#include "decide/jobs/suspects.h"
#include "support/helpers.h"
#include "support/manual_loop.h"
#include "view/cost_report.h"

namespace farrier::testing {
namespace {

/// The ranks rank-0 to rank-3 work on the nodes n0 to n3, which have two GPUs each. n4 is spare.
class JobOnFourNodes : public ::testing::Test {
 protected:
  struct Host {
    Node node;
    NodeReport report;
    GpuNode gpuNode;
  };

  JobOnFourNodes() {
    for (int number = 0; number < 5; ++number) {
      const auto name = fmt::format("n{}", number);
      hosts[name] = {
          {.meta = {name}, .conditions = {{"Ready", "True"}}, .capacity = {{"nvidia.com/gpu", 2}}},
          {{name}, {.gpus = {{"a"}, {"b"}}, .nics = {{"mlx5_0/1", "ACTIVE", true, 400}}}}};
      if (number < 4) addRank(fmt::format("rank-{}", number), name);
    }
    pass(10min);
  }

  void addRank(const std::string& name, const std::string& node) {
    pods.push_back({.meta = {name, "team", name},
                    .nodeName = node,
                    .phase = PodPhase::Running,
                    .usesGpu = true,
                    .job = "team/train",
                    .load = {.gpuUnits = 2},
                    .inGang = true,
                    .placedAt = now});
    host(node).ranks = {{name, {{"a", 650, 700, 62, 1980}, {"b", 655, 700, 64, 1980}}}};
  }
  void endRank(std::size_t index, PodPhase phase) {
    ended.push_back({pods.at(index), now});
    ended.back().pod.phase = phase;
    pods.erase(pods.begin() + static_cast<std::ptrdiff_t>(index));
  }
  NodeReportStatus& host(const std::string& node) { return hosts.at(node).report.status; }
  RankActivity& activity(const std::string& node) { return host(node).ranks.at(0); }
  void waitInCollective(const std::vector<std::string>& nodes) {
    for (const std::string& node : nodes) {
      activity(node).quietSince = now;
      activity(node).waitingGpus = 2;
    }
  }
  void fault(const std::string& node, const std::string& code, Action action) {
    host(node).faults.push_back(
        {.address = "a", .code = code, .action = action, .count = 1, .firstSeen = now});
  }

  /// Decides now, and then only when a decision has asked for it.
  void pass(Duration length = {}) {
    const Time end = now + length;
    for (auto wakeAt = decideOnce(); wakeAt && wakeAt <= end; wakeAt = decideOnce()) now = *wakeAt;
    now = end;
  }

  Time now = kEpoch;
  FleetPolicy policy;
  std::map<std::string, Host> hosts;
  std::vector<Pod> pods;
  std::vector<decide::EndedPod> ended;
  JobRecordStatus job;
  /// Each Event as its pod, its reason and its note.
  std::vector<std::string> events;
  int writes = 0;

 private:
  std::optional<Time> decideOnce() {
    const auto visit = [this](const std::string& name, const auto& look) {
      Host& own = hosts.at(name);
      own.report.status.updatedAt = now;
      look(decide::Snapshot{name, &own.node, &own.report, &own.gpuNode, &policy});
    };
    const auto [status, wakeAt] = decide::followJob(job, {pods, false, ended, visit}, now);
    for (const auto& each : decide::noticesOfJob(job, status))
      events.push_back(fmt::format("{} {} {}", each.pod.name, each.reason, each.note));
    writes += status == job ? 0 : 1;
    job = fromJson<JobRecord>(json(dump({{"status", toJson(status)}})).root()).status;
    EXPECT_TRUE(job == status);
    ended.clear();
    return wakeAt;
  }
};

TEST_F(JobOnFourNodes, AHealthyJobCostsOneWriteAndSaysThatNothingPointsAtTheHardware) {
  for (int minute = 0; minute < 60; ++minute) {
    activity("n1").gpus[0].watts = 600 + minute;
    pass(1min);
  }
  EXPECT_EQ(writes, 1);
  EXPECT_THAT(job.verdict.text, HasSubstr("Nothing points at the hardware"));
  EXPECT_THAT(job.latestNodes(), ElementsAre("n0", "n1", "n2", "n3"));
  while (!pods.empty()) endRank(0, PodPhase::Succeeded);
  pass(1h);
  EXPECT_TRUE(job.endedAt);
  EXPECT_THAT(events, IsEmpty());
}

TEST_F(JobOnFourNodes, AHotGpuAndASlowPortAreNamedAndOutliveTheJob) {
  activity("n2").gpus[1] = {"b", 480, 700, 99, 1100, {"thermal"}};
  host("n2").nics[0].gigabits = 100;
  pass(1min);
  while (!pods.empty()) endRank(0, PodPhase::Succeeded);
  pass(1h);
  EXPECT_THAT(
      job.verdict.text,
      AllOf(HasSubstr("Rank rank-2 on node n2 differs"), HasSubstr("GPU b has reached 99 C"),
            HasSubstr("throttled (thermal)"), HasSubstr("clock of 1100 MHz"),
            HasSubstr("port mlx5_0/1 has a rate of 100 Gb/s, and the others 400")));
  EXPECT_THAT(events, ElementsAre(HasSubstr("rank-2 GpuRankDiffers")));
}

TEST_F(JobOnFourNodes, APastTestsLowSpeedPointsAtItsNode) {
  for (auto& [name, own] : hosts)
    own.gpuNode.status.testSpeeds = {{"compute", name == "n3" ? 400 : 600}};
  pass();
  EXPECT_THAT(job.verdict.text, AllOf(HasSubstr("node n3"), HasSubstr("measured 400 for compute")));
}

TEST_F(JobOnFourNodes, WhatTheJobItselfCanCauseDoesNotPointAtTheHardware) {
  activity("n0").gpus[0] = {"a", 700, 700, 80, 1400, {"power"}};
  activity("n1").gpus[0].watts = 320;
  activity("n2").errors = {{"corrected on a", 1}};
  pass();
  EXPECT_THAT(job.differences, SizeIs(::testing::Ge(3)));
  EXPECT_THAT(job.verdict.text, HasSubstr("Nothing points at the hardware"));
  EXPECT_THAT(events, IsEmpty());
}

TEST_F(JobOnFourNodes, GpusOfAnotherModelAreNotCompared) {
  host("n3").gpus[0].deviceId = "20b0";
  activity("n3").gpus = {{"a", 380, 400, 60, 1410}};
  pass();
  EXPECT_THAT(job.differences, IsEmpty());
}

TEST_F(JobOnFourNodes, AStallNamesTheRankThatDoesNotWaitAndCostsAWriteAtEachEnd) {
  waitInCollective({"n0", "n1", "n3"});
  activity("n2").quietSince = now;
  activity("n2").idleGpus = {"a", "b"};
  pass(5min - 1s);
  EXPECT_THAT(job.stalls, IsEmpty());
  pass(1s);
  for (int hour = 0; hour < 5; ++hour) pass(1h);
  EXPECT_THAT(events, ElementsAre(AllOf(HasSubstr("rank-2 GpuJobStalled"),
                                        HasSubstr("on node n2: its GPUs are idle"))));
  activity("n0").quietSince.reset();
  pass(1h);
  EXPECT_EQ(job.openStall(), nullptr);
  EXPECT_EQ(writes, 3);
}

TEST_F(JobOnFourNodes, AStallInWhichAllRanksWaitBlamesNone) {
  waitInCollective({"n0", "n1", "n2", "n3"});
  pass(5min);
  EXPECT_THAT(job.verdict.text, HasSubstr("none looks different"));
  decide::JobTally tally;
  tally.add(job);
  EXPECT_THAT(tally.suspects(), IsEmpty());
}

TEST_F(JobOnFourNodes, AStallOnADeadGpuOrADeadNodeNamesIt) {
  waitInCollective({"n0", "n2", "n3"});
  fault("n1", "Xid79", Action::Reboot);
  pass(5min);
  EXPECT_THAT(job.verdict.text, HasSubstr("The odd rank is rank-1 on node n1: it had Xid79"));
  job = {};
  host("n1").faults.clear();
  hosts.at("n1").node.conditions[0].status = "Unknown";
  pass();
  EXPECT_THAT(job.verdict.text, HasSubstr("rank-1 on node n1: its node is not Ready"));
}

TEST_F(JobOnFourNodes, AStallIsNotLaidOnARankThatHasBeenReplaced) {
  fault("n1", "Xid79", Action::Reboot);
  endRank(1, PodPhase::Failed);
  pass(5s);
  hosts.at("n1").gpuNode.status.notReadySince = now;
  addRank("again-1", "n4");
  pass(1min);
  EXPECT_THAT(job.incidents, SizeIs(1));
  waitInCollective({"n0", "n3", "n4"});
  activity("n2").quietSince = now;
  pass(5min);
  EXPECT_THAT(job.verdict.text, HasSubstr("The odd rank is rank-2"));
}

TEST_F(JobOnFourNodes, RanksThatWaitForOneThatWritesACheckpointAreNotStalled) {
  waitInCollective({"n1", "n2", "n3"});
  pass(2h);
  EXPECT_THAT(job.stalls, IsEmpty());
}

TEST_F(JobOnFourNodes, RanksThatAreAllIdleAreNotStalled) {
  for (const char* node : {"n0", "n1", "n2", "n3"}) {
    activity(node).quietSince = now;
    activity(node).idleGpus = {"a", "b"};
  }
  pass(2h);
  EXPECT_THAT(job.stalls, IsEmpty());
}

TEST_F(JobOnFourNodes, APolicyCanTurnStallsOff) {
  policy.stallAfter = 0s;
  waitInCollective({"n0", "n1", "n2", "n3"});
  pass(2h);
  EXPECT_THAT(job.stalls, IsEmpty());
}

TEST_F(JobOnFourNodes, AFaultInterruptsTheJobUntilItHasAllItsGpusAgain) {
  const Time from = now;
  fault("n1", "Xid79", Action::Reboot);
  pass(1min);
  endRank(1, PodPhase::Failed);
  pass(14min);
  addRank("again-1", "n4");
  pass(1h);
  EXPECT_THAT(job.verdict.text, HasSubstr("Node n1 had Xid79"));
  EXPECT_THAT(job.interruptions, ElementsAre(Interruption{from, from + 15min, "n1", 8}));
  EXPECT_THAT(job.latestNodes(), ElementsAre("n0", "n2", "n3", "n4"));
  host("n3").nics[0].gigabits = 100;
  pass();
  EXPECT_THAT(job.verdict.text, AllOf(HasSubstr("n1 had Xid79"), HasSubstr("n3 differs")));

  view::CostReport costs = view::costReportOf({}, {}, kEpoch, now);
  view::JobCosts tally(costs, [](const std::string&) { return true; });
  tally.add(job);
  tally.finish();
  EXPECT_EQ(costs.jobsInterrupted, 1);
  EXPECT_DOUBLE_EQ(costs.jobGpuHours, 2);
}

TEST_F(JobOnFourNodes, AFaultBeforeTheJobOrAfterItIsNotTheJobs) {
  fault("n4", "Xid48", Action::ResetGpu);
  pass(1h);
  endRank(0, PodPhase::Succeeded);
  addRank("late", "n4");
  pass(40s);
  fault("n0", "Xid79", Action::Reboot);
  pass(1h);
  EXPECT_THAT(job.incidents, IsEmpty());
}

TEST_F(JobOnFourNodes, AJobThatFailsByItselfIsToldSoAndIsNoInterruption) {
  fault("n0", "Xid31", Action::RestartApp);
  while (!pods.empty()) endRank(0, PodPhase::Failed);
  pass(1h);
  EXPECT_THAT(events,
              ElementsAre(AllOf(HasSubstr("GpuJobVerdict"), HasSubstr("not a hardware fault"))));
  EXPECT_THAT(job.interruptions, IsEmpty());
}

TEST_F(JobOnFourNodes, AWorkloadsOwnErrorsCannotPushAFaultOutOfTheRecord) {
  fault("n1", "Xid79", Action::Reboot);
  pass();
  for (int code = 0; code < 300; ++code)
    fault("n0", fmt::format("Own{}", code), Action::RestartApp);
  pass();
  EXPECT_THAT(job.incidents, SizeIs(100));
  EXPECT_THAT(job.verdict.text, HasSubstr("Node n1 had Xid79"));
}

TEST_F(JobOnFourNodes, TextFromANodeStaysText) {
  activity("n2").gpus[1].throttledBy = {"\x1b[2Jheat\n"};
  pass();
  EXPECT_THAT(job.verdict.text,
              AllOf(HasSubstr("heat"), Not(HasSubstr("\x1b")), Not(HasSubstr("\n"))));
}

TEST(JobRecords, AreOneForEachRunWhateverOwnsItsRanks) {
  const auto recordOf = [](const Json& labels, const char* kind, const char* owner,
                           const char* uid) {
    const Json reference{{"kind", kind}, {"name", owner}, {"uid", uid}, {"controller", true}};
    const Json container{{"resources", {{"limits", {{"nvidia.com/gpu", "1"}}}}}};
    const Json pod{
        {"metadata", {{"labels", labels}, {"ownerReferences", Json::array({reference})}}},
        {"spec", {{"containers", Json::array({container})}}}};
    return jobRecordOf(fromJson<Pod>(json(dump(pod)).root()));
  };
  const Json mpi{{"training.kubeflow.org/job-name", "a"}};
  EXPECT_EQ(recordOf(mpi, "MPIJob", "a", "1"), recordOf(mpi, "Job", "a-launcher", "2"));
  const Json group{{"leaderworkerset.sigs.k8s.io/name", "a"},
                   {"leaderworkerset.sigs.k8s.io/group-key", "k"}};
  EXPECT_EQ(recordOf(group, "StatefulSet", "a", "1"), recordOf(group, "StatefulSet", "a-0", "2"));
  const Json set{{"jobset.sigs.k8s.io/jobset-name", "a"}, {"jobset.sigs.k8s.io/jobset-uid", "u"}};
  EXPECT_EQ(recordOf(set, "Job", "a-w-0", "1"), recordOf(set, "Job", "a-w-0", "2"));
  EXPECT_NE(recordOf(Json::object(), "Job", "a", "1"), recordOf(Json::object(), "Job", "a", "2"));
  EXPECT_EQ(recordOf(Json::object(), "ReplicaSet", "a", "1"), "");
}

/// 2,000 jobs on four of 100 nodes each.
decide::JobTally tallyOfJobs(std::uint64_t seed,
                             const std::function<double(const JobRecordStatus&)>& chanceOfFailure) {
  std::mt19937_64 random(seed);
  decide::JobTally tally;
  for (int number = 0; number < 2000; ++number) {
    JobRecordStatus job{.ns = number % 4 == 0 ? "debug" : "team", .endedAt = kEpoch + 1h};
    // One team always gets the same ten nodes.
    for (int rank = 0; rank < 4; ++rank)
      job.ranks.push_back({.node = fmt::format("n{}", random() % (job.ns == "debug" ? 10 : 100)),
                           .from = kEpoch,
                           .until = job.endedAt,
                           .state = RankState::Succeeded});
    if (std::bernoulli_distribution(chanceOfFailure(job))(random))
      job.ranks[0].state = RankState::Failed;
    tally.add(job);
  }
  return tally;
}

TEST(RepeatOffenders, AreTheNodesWithMoreFailuresThanChanceExplains) {
  const auto tally = tallyOfJobs(1, [](const JobRecordStatus& job) {
    return findBy(job.ranks, &Rank::node, "n42") == nullptr ? 0.1 : 0.5;
  });
  EXPECT_THAT(tally.offenders(), ElementsAre(::testing::Field(&decide::Offender::node, "n42")));
  EXPECT_THAT(tally.suspects(), ElementsAre(::testing::Key("n42")));
}

TEST(RepeatOffenders, AreNotTheNodesOfATeamWhoseJobsOftenFail) {
  int falseAlarms = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const auto tally =
        tallyOfJobs(seed, [](const JobRecordStatus& job) { return job.ns == "debug" ? 0.6 : 0.1; });
    falseAlarms += tally.offenders().empty() ? 0 : 1;
  }
  EXPECT_LE(falseAlarms, 1);
}

}  // namespace
}  // namespace farrier::testing
