#include "sim/replay/goodput.h"

#include "support/helpers.h"

namespace farrier::testing {
namespace {

/// One job has one of two nodes. Each node hangs a job in turn, the first after 90 minutes of work.
sim::Goodput goodputWith(Duration letJobsFinish, const char* fault, Duration jobTimeout = 0s) {
  const auto trace = must(
      sim::parseTrace(fmt::format("node,start,end,fault,action,cure\n"
                                  "a,2026-03-01T00:00:00Z,2026-03-01T00:00:01Z,Harmless,None,none\n"
                                  "a,2026-03-01T01:30:00Z,2026-03-01T10:00:00Z,{0},Reboot,reboot\n"
                                  "b,2026-03-01T05:30:00Z,2026-03-01T10:00:00Z,{0},Reboot,reboot\n",
                                  fault)));
  FleetPolicy policy{.meta = {"p"}, .mode = Mode::Auto, .remediation = {.enable = true}};
  policy.remediation.drain.letJobsFinish = letJobsFinish;
  policy.remediation.maxTainted = policy.remediation.maxUnavailable = {100, true};
  const sim::Site site{.nodes = 2, .jobLength = std::chrono::days(36500)};
  return sim::goodputOf(trace, sim::replay(trace, &policy, site).outages, site,
                        {.jobNodes = 1, .jobTimeout = jobTimeout});
}

TEST(Goodput, AJobOnADeadGpuWaitsOnlyForItsPodToStop) {
  const sim::Goodput found = goodputWith(30min, "Xid79");
  EXPECT_EQ(found.restarts, 2);
  EXPECT_EQ(found.untilRestart, 2min);
  EXPECT_EQ(found.afterDeadGpu, 2min);
  // It keeps one hour, then three, and then works from 05:36 to 10:00.
  EXPECT_NEAR(found.share, (1 + 3 + 4.4) / 10, 1e-6);
}

TEST(Goodput, AJobThatHangsForAnotherCauseWaitsForTheDrainOrItsOwnTimeout) {
  EXPECT_EQ(goodputWith(30min, "NicLost").untilRestart, 62min);
  EXPECT_EQ(goodputWith(30min, "NicLost").afterDeadGpu, 0s);
  EXPECT_EQ(goodputWith(30min, "NicLost", 10min).untilRestart, 22min);
}

}  // namespace
}  // namespace farrier::testing
