#include "agent/rank_watcher.h"

#include "support/helpers.h"
#include "support/manual_loop.h"

namespace farrier::testing {
namespace {

/// One rank of a job has the node's only GPU, which is rated for 700 W.
class WatchedRank : public ::testing::Test {
 protected:
  WatchedRank() {
    GpuState& state = sample.gpus.emplace_back();
    state.address = "a";
    state.power.defaultWatts = 700;
  }

  /// Takes a sample each 10 s for two minutes, and returns what the agent would report.
  RankActivity watch(double busyPercent, double watts, double bytesPerSecond = 50e3) {
    usage.gpus.front().busyPercent = busyPercent;
    usage.gpus.front().watts = watts;
    for (int count = 0; count < 12; ++count) {
      sample.time += 10s;
      if (sample.trafficBytes) *sample.trafficBytes += 10 * bytesPerSecond;
      watcher.observe(sample, usage, {{"rank", pod}});
    }
    return watcher.ranks().empty() ? RankActivity() : watcher.ranks().front();
  }

  HostSample sample{.time = kEpoch, .trafficBytes = 0};
  Usage usage{.gpus = {{"a"}}};
  Pod pod{
      .meta = {.uid = "rank"}, .phase = PodPhase::Running, .load = {.gpuUnits = 1}, .inGang = true};
  agent::RankWatcher watcher;
};

TEST_F(WatchedRank, AHungCollectiveIsBusyAtLowPowerAndKeepsTheReadingsOfItsWork) {
  EXPECT_FALSE(watch(100, 650, 4e10).quietSince);
  const Time stoppedAt = sample.time;
  const RankActivity rank = watch(100, 130);
  EXPECT_EQ(rank.quietSince, stoppedAt + 10s);
  EXPECT_EQ(rank.waitingGpus, 1);
  EXPECT_EQ(rank.gpus.at(0).watts, 650);
  EXPECT_EQ(watch(100, 135), rank);
  EXPECT_FALSE(watch(100, 650).quietSince);
}

TEST_F(WatchedRank, ACheckpointOrADataLoadHasTraffic) {
  EXPECT_FALSE(watch(100, 130, 2e8).quietSince);
  EXPECT_FALSE(watch(0, 80, 2e7).quietSince);
}

TEST_F(WatchedRank, AnIdleGpuIsToldFromOneThatWaits) {
  const RankActivity rank = watch(0, 80);
  EXPECT_THAT(rank.idleGpus, ElementsAre("a"));
  EXPECT_EQ(rank.waitingGpus, 0);
}

TEST_F(WatchedRank, AServerMayWaitInACollectiveForItsNextRequest) {
  pod.serves = true;
  EXPECT_FALSE(watch(100, 130).quietSince);
}

TEST_F(WatchedRank, AGpuThatIsThrottledOrUsesItsMemoryIsAtWork) {
  usage.gpus.front().throttledBy = {"thermal"};
  EXPECT_FALSE(watch(100, 200).quietSince);
  usage.gpus.front().throttledBy.clear();
  sample.gpus.front().memoryBusyPercent = 20;
  EXPECT_FALSE(watch(100, 200).quietSince);
}

TEST_F(WatchedRank, WhatCannotBeMeasuredIsNotQuiet) {
  sample.trafficBytes.reset();
  EXPECT_FALSE(watch(100, 130).quietSince);
  sample.trafficBytes = 0;
  sample.gpus.front().power = {};
  EXPECT_FALSE(watch(100, 130).quietSince);
}

TEST_F(WatchedRank, OnlyTheErrorsOfItsOwnTimeCount) {
  sample.gpus.front().errors = {{"corrected/memory", 500}};
  EXPECT_THAT(watch(100, 650).errors, IsEmpty());
  sample.gpus.front().errors["corrected/memory"] += 3;
  EXPECT_THAT(watch(100, 650).errors, ElementsAre(::testing::Pair("corrected on a", 3)));
}

}  // namespace
}  // namespace farrier::testing
