#include "sim/replay/replay.h"

#include "base/text.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

std::string summaryOf(const std::string& text) {
  std::string summary;
  for (const sim::PastFault& fault : must(sim::parseTrace(text)).faults) {
    summary += fmt::format("{} {} {} {} {} {};", fault.node, describeTime(fault.start),
                           formatDuration(fault.end - fault.start), fault.code,
                           nameOf(fault.action), nameOf(fault.cure));
  }
  return summary;
}

TEST(Trace, ReadsACsvHoweverItWasSaved) {
  for (const char* text :
       {"node,start,end,fault\nn1,2026-03-01T10:00:00Z,2026-03-01T12:00:00Z,Xid119\n",
        "\xEF\xBB\xBF"
        "Faults, March\r\n\r\nFault;NODE;Start;End;Ticket\r\n\"xid 119\";n1;2026/3/1 "
        "10:00;2026-03-01 12:00:00 UTC;\"a;\r\n\"\"b\"\"\"\r\n;;;;\r\n",
        "node\tstart\tend\tfault\rn1\t1772359200\t2026-03-01T13:00:00.000+01:00\tXid119"}) {
    EXPECT_EQ(summaryOf(text), "n1 2026-03-01 10:00:00 UTC 2h Xid119 ResetGpu Reset;") << text;
  }
  EXPECT_EQ(summaryOf("node,start,action,cure\nn1,2026-03-01,reset gpu,power-cycle"),
            "n1 2026-03-01 00:00:00 UTC 24h Fault ResetGpu PowerCycle;");
}

TEST(Trace, NamesTheLineOrEntryThatIsWrong) {
  for (const auto& [text, problem] : std::vector<std::pair<std::string, std::string>>{
           {"node,start\n\nn1,03/04/2026",
            "line 3: start \"03/04/2026\" is not a real time with the year first"},
           {"node,start\nn1,2026-02-30", "line 2: start"},
           {"node,start,end\nn1,2026-03-02,2026-03-01", "line 2: it ends before it starts"},
           {"node,start,fault\nn1,2026-03-02,a, b", "line 2: it has more cells"},
           {"node,start,cure\nn1,2026-03-02,prayer", "line 2: cure"},
           {"node,start\n\"n1,2026-03-02", "line 2: a quotation mark"},
           {"[\n{},\n{\"node_id\": \"a", "line 3: "},
           {"host,time\n", "expected a header"},
           {"node,start\n", "no fault"},
           {R"([{"node_id": "a", "event_time": 1, "event_type": "fault_end"}])",
            "entry 1: it ends a fault"},
           {R"([{"node_id": "a", "event_time": "1"}])", "entry 1: event_time"}}) {
    EXPECT_THAT(errorOf(sim::parseTrace(text)), HasSubstr(problem));
  }
}

TEST(Trace, SaysWhatItPassedOverAndWhatItMadeUp) {
  EXPECT_THAT(
      must(sim::parseTrace(
               "node,start,End Time,fault\nn,2026-03-01,2026-03-02,13\nn,2026-03-03,,Xid13"))
          .assumptions,
      ElementsAre(HasSubstr("UTC"), HasSubstr("not read: end time."),
                  HasSubstr("2 faults with no end"), HasSubstr("such as \"13\"")));
}

class Replay : public ::testing::Test {
 protected:
  sim::Downtime downtimeOf(const std::string& rows) const {
    return sim::replay(must(sim::parseTrace("node,start,end,fault,cure\n" + rows)), &policy,
                       {.nodes = 10});
  }
  FleetPolicy policy{.meta = {"p"}, .mode = Mode::Auto, .remediation = {.enable = true}};
};

TEST_F(Replay, AddsUpTheStepsOfARepair) {
  const std::string fault = "n,2026-03-01,2026-03-02,Xid79";
  // A minute for the pod to stop, ten to reboot, five to test and one to settle.
  sim::Downtime downtime = downtimeOf(fault);
  EXPECT_THAT(downtime.repairTimes, ElementsAre(17min));
  EXPECT_TRUE(downtime.jobsInterrupted == 1 && downtime.reboots == 1 &&
              downtime.callsOnAPerson == 0);
  policy.mode = Mode::Approve;
  downtime = downtimeOf(fault);
  EXPECT_THAT(downtime.repairTimes, ElementsAre(77min));
  EXPECT_EQ(downtime.callsOnAPerson, 1);
  policy.mode = Mode::Observe;
  EXPECT_DOUBLE_EQ(downtimeOf(fault).gpuHoursLost, 24 * 8);
}

TEST_F(Replay, ClimbsTheLadderAndWaitsForThePersonWhoMendedIt) {
  policy.remediation.redfish = {"s", "https://{node}"};
  const sim::Downtime downtime = downtimeOf("n,2026-03-01,2026-03-03,Xid119,person");
  EXPECT_TRUE(downtime.resets == 1 && downtime.reboots == 1 && downtime.powerCycles == 1 &&
              downtime.callsOnAPerson == 1);
  EXPECT_NEAR(downtime.gpuHoursLost, 48 * 8, 0.01);
}

TEST_F(Replay, KeepsToThePoolsLimits) {
  std::string rows;
  for (const char* node : {"a", "b"}) rows += fmt::format("{},2026-03-01,2026-03-09,Xid79\n", node);
  EXPECT_THAT(downtimeOf(rows).repairTimes, ElementsAre(17min, ::testing::Ge(17min + 16min)));
  const sim::Downtime storm = downtimeOf(rows + "c,2026-03-01,2026-03-09,Xid79");
  EXPECT_EQ(storm.callsOnAPerson, 1) << "for the breaker";
  EXPECT_EQ(storm.reboots, 3);
}

TEST_F(Replay, LettingJobsFinishTradesHoursForInterruptions) {
  policy.remediation.drain.letJobsFinish = 24h;
  const sim::Downtime downtime = downtimeOf("n,2026-03-01,2026-03-09,Xid119");
  EXPECT_EQ(downtime.jobsInterrupted, 0);
  EXPECT_GT(downtime.repairTimes.at(0), 17min);
  EXPECT_EQ(downtimeOf("n,2026-03-01,2026-03-09,Xid79").jobsInterrupted, 1) << "on a dead GPU";
}

}  // namespace
}  // namespace farrier::testing
