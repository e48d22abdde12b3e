#include <bit>

#include "burn/device/numbers.h"
#include "burn/judge/links.h"
#include "burn/judge/sag.h"
#include "burn/judge/sensors.h"
#include "burn/judge/speed_retries.h"
#include "burn/load/copy_speed.h"
#include "burn/report.h"
#include "burn/report_text.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

using enum Verdict;
using burn::Encoding;

/// For each speed: . is good, o an outlier that passes, F failed, and ? Inconclusive.
std::string judged(const std::vector<double>& speeds, std::optional<double> baseline = {},
                   const std::string& knownLimit = "", double cpuWaitShare = 0) {
  std::vector<TestResult> results;
  std::vector<burn::Measurement> all;
  results.reserve(speeds.size());
  all.reserve(speeds.size());
  for (const double speed : speeds)
    all.push_back(
        {&results.emplace_back("t", Passed, "", 0, speed), "model", baseline, knownLimit});
  burn::judgeSpeeds(all, {}, cpuWaitShare);
  std::string marks;
  for (const TestResult& result : results)
    marks +=
        result.outlier ? std::string_view("?oF").at(static_cast<std::size_t>(result.verdict)) : '.';
  return marks;
}

TEST(Speeds, AreJudgedAgainstPeersAndTheBaseline) {
  EXPECT_EQ(judged({100, 95, 104, 90}), "....");
  EXPECT_EQ(judged({100, 80, 100, 33}), ".o.F");
  EXPECT_EQ(judged({100, 100, 50, 50}), "..FF");
  EXPECT_EQ(judged({100, 100, 100, 300}), "....");
  EXPECT_EQ(judged({5}), ".");
  EXPECT_EQ(judged({70, 70}, 100), "oo");
  EXPECT_EQ(judged({30, 30}, 100), "FF");
  EXPECT_EQ(judged({100, 30}, 100, "under a cap"), ".?");
}

TEST(Speeds, DoNotFailIfWaitingForACpuCouldExplainThem) {
  EXPECT_EQ(judged({100, 100, 80, 40}, {}, "", 0.5), "..o?");
  EXPECT_EQ(judged({100, 100, 80, 25}, {}, "", 0.5), "..oF");
  // The wait explains the distance from the peers, but not that from the baseline.
  EXPECT_EQ(judged({100, 40}, 240, "", 0.5), "oF");
}

TEST(Speeds, OtherModelsAreNoPeers) {
  TestResult fast{"t", Passed, "", 0, 100};
  TestResult slow{"t", Passed, "", 0, 10};
  burn::judgeSpeeds({{&fast, "big"}, {&slow, "small"}}, {});
  EXPECT_FALSE(slow.outlier);
}

/// The GPUs that fail in a full matrix with these speeds.
std::string blamed(int count, const std::function<double(int, int)>& speed,
                   const std::string& route = "nvlink") {
  std::vector<LinkResult> links;
  for (int cell = 0; cell < count * count; ++cell) {
    const auto [from, to] = std::div(cell, count);
    if (from != to)
      links.push_back(
          {std::to_string(from), std::to_string(to), route, Passed, "", speed(from, to)});
  }
  std::string ids;
  const auto none = [](const LinkResult&) { return std::vector<burn::ReferenceSpeed>(); };
  for (const auto& [id, result] : burn::judgeLinks(links, {}, none))
    ids += result.verdict == Passed ? "" : id;
  return ids;
}

TEST(Links, DoNotFailIfWaitingForACpuCouldExplainTheirSpeed) {
  const auto verdictAt = [](double speed) {
    std::vector<LinkResult> links{{"0", "1", "nvlink", Passed, "", 100},
                                  {"1", "0", "nvlink", Passed, "", speed}};
    const auto none = [](const LinkResult&) { return std::vector<burn::ReferenceSpeed>(); };
    return burn::judgeLinks(links, {}, none, 0.5).at("0").verdict;
  };
  EXPECT_EQ(verdictAt(40), Inconclusive);
  EXPECT_EQ(verdictAt(25), Failed);
}

TEST(Links, TellABadLinkFromABadGpu) {
  for (const int count : {3, 4, 8}) {
    EXPECT_EQ(blamed(count, [](int a, int b) { return 370 + a - b; }), "");
    EXPECT_EQ(blamed(count, [](int a, int b) { return a == 2 || b == 2 ? 150 : 370; }), "2");
    EXPECT_EQ(blamed(count, [](int /*a*/, int b) { return b == 1 ? 150 : 370; }), "1");
    EXPECT_EQ(blamed(count, [](int a, int b) { return a + b == 1 ? 150 : 370; }), "01");
  }
}

TEST(Links, SeveralBadGpusDoNotBecomeTheNorm) {
  EXPECT_EQ(blamed(8, [](int a, int b) { return a < 3 || b < 3 ? 20 : 700; }), "012");
  EXPECT_EQ(blamed(8, [](int a, int b) { return a < 4 || b < 4 ? 20 : 700; }), "0123");
}

TEST(Links, ABoardThatIsUnevenByDesignRaisesNoAlarm) {
  EXPECT_EQ(blamed(8, [](int a, int b) { return a / 2 == b / 2 ? 150 : 38; }, "xgmi"), "");
  EXPECT_EQ(blamed(4, [](int a, int b) { return a / 2 == b / 2 ? 150 : 38; }, "xgmi"), "");
  EXPECT_EQ(blamed(3, [](int a, int b) { return a + b == 1 ? 26 : 12; }, "pcie"), "");
}

TEST(Links, TheSingleAndDoubleLinksOfADgx1RaiseNoAlarmButASlowOneDoes) {
  // These are the NVLinks between each pair among four of its GPUs. Half of the pairs have two.
  const auto speed = [](int a, int b) { return a + b == 3 || a + b == 5 ? 48.0 : 24.0; };
  EXPECT_EQ(blamed(4, speed), "");
  EXPECT_EQ(blamed(4, [&](int a, int b) { return a + b == 1 ? 10 : speed(a, b); }), "01");
}

TEST(Heat, FailsForLastingThermalThrottlingButNotForThePowerLimitOrAMoment) {
  const auto verdictWith = [](const std::string& reason, int samples) {
    burn::SensorSummary summary;
    for (int i = 0; i < 20; ++i) {
      GpuState gpu;
      gpu.throttled[reason] = i < samples ? 1 : 0;
      gpu.celsius["gpu"] = 80;
      summary.add(gpu);
    }
    TestResult result{.verdict = Passed};
    EXPECT_TRUE(burn::judgeHeat(summary, result));
    return result.verdict;
  };
  EXPECT_EQ(verdictWith("power", 20), Passed);
  EXPECT_EQ(verdictWith("thermal", 2), Passed);
  EXPECT_EQ(verdictWith("thermal", 10), Failed);
  EXPECT_EQ(verdictWith("prochot", 10), Failed);
}

TEST(Sag, DoesNotCountWhatWaitingForACpuCouldExplain) {
  const auto sagAt = [](double speed, double cpuWaitShare) -> std::string {
    TestResult own{"t", Passed, "", 0, speed};
    TestResult peer{"t", Passed, "", 0, 100};
    const auto sag = burn::sagOf(0, {{{&own}, cpuWaitShare}, {{&peer}}}, {});
    if (!sag) return "none";
    return sag->fails ? "fails" : "outlier";
  };
  EXPECT_EQ(sagAt(95, 0), "none");
  EXPECT_EQ(sagAt(50, 0.05), "fails");
  EXPECT_EQ(sagAt(50, 0.3), "outlier");
  EXPECT_EQ(sagAt(50, 0.5), "none");
  EXPECT_EQ(sagAt(1, 1), "none");
}

TEST(SecondChances, AreNotUsedUpByRepeatsThatWaitedForACpu) {
  const auto repeatsWith = [](const std::vector<double>& cpuWaitShares) {
    std::size_t repeats = 0;
    burn::retrySlowMeasurements([&] { return cpuWaitShares.at(repeats++ % cpuWaitShares.size()); });
    return repeats;
  };
  EXPECT_EQ(repeatsWith({0.05}), 3);
  EXPECT_EQ(repeatsWith({0.6, 0.05}), 6);
  EXPECT_EQ(repeatsWith({0.6}), 12);
}

TEST(SecondChances, ReportTheShortestWaitOnlyIfEveryRepeatWaited) {
  const auto waitAfter = [](const std::vector<double>& shares) {
    std::size_t repeats = 0;
    return burn::retrySlowMeasurements([&] { return shares.at(repeats++ % shares.size()); });
  };
  EXPECT_EQ(waitAfter({0.6, 0.4, 0.7}), 0.4);
  EXPECT_EQ(waitAfter({0.6, 0.2}), 0);
}

TEST(CopySpeed, LeavesOutCopiesThatTheHostHeldUpButNotALinkThatStaysSlow) {
  const auto speedWith = [](auto isSlow) {
    burn::CopySpeed speed;
    for (int copy = 0; copy < 630; ++copy) speed.add(isSlow(copy) ? 9ms : 1ms);
    return speed.copiesPerSecond();
  };
  EXPECT_NEAR(speedWith([](int copy) { return copy % 3 == 0; }), 1000, 1);
  EXPECT_NEAR(speedWith([](int copy) { return copy >= 315; }), 200, 1);
}

TEST(Watts, FarBelowThoseOfItsPeersMakeAnOutlierUnlessItsLimitIsLower) {
  const auto exposed = [](double watts, double limit, int samples) {
    burn::SensorSummary summary;
    GpuState gpu;
    gpu.power = {.capWatts = limit, .drawWatts = watts};
    for (int i = 0; i < samples; ++i) summary.add(gpu);
    return summary;
  };
  const auto beside690 = [&](double watts, double limit, int samples = 5) {
    const burn::SensorSummary own = exposed(watts, limit, samples);
    const burn::SensorSummary peer = exposed(690, 700, 5);
    return burn::judgePower({"m", &own}, {{"m", &own}, {"m", &peer}}).value_or(TestResult());
  };
  EXPECT_EQ(beside690(650, 700).message, "it reached 650 W, and its limit is 700 W");
  EXPECT_TRUE(beside690(400, 700).outlier);
  EXPECT_EQ(beside690(100, 700).verdict, Passed);
  EXPECT_FALSE(beside690(400, 400).outlier);
  EXPECT_FALSE(beside690(400, 700, 1).outlier);
  EXPECT_EQ(beside690(0, 700).name, "");
}

TEST(Numbers, HaveTheBitsThatTheirStandardsGiveThem) {
  EXPECT_EQ(burn::encode(-3, Encoding::Half), 0xc200);
  EXPECT_EQ(burn::encode(255, Encoding::Bfloat), 0x437f);
  EXPECT_EQ(burn::encode(3, Encoding::E4m3), 0x44);
  EXPECT_EQ(burn::encode(3, Encoding::E4m3Fnuz), 0x4c);
  EXPECT_EQ(burn::encode(-127, Encoding::Int8), 0x81);
  for (const std::int64_t value : {0, 1, -1, 1023, -16'777'215, 33'554'430}) {
    const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    const auto twice = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    EXPECT_EQ(burn::encode(value, Encoding::Float), single);
    EXPECT_EQ(burn::encode(value, Encoding::Double), twice);
    EXPECT_EQ(burn::decode(single, Encoding::Float), value);
    EXPECT_EQ(burn::decode(twice, Encoding::Double), value);
    EXPECT_EQ(burn::decode(static_cast<std::uint32_t>(value), Encoding::Int32), value);
  }
  for (const float odd : {0.5F, 100.25F, 1e30F, std::numeric_limits<float>::quiet_NaN()})
    EXPECT_FALSE(burn::decode(std::bit_cast<std::uint32_t>(odd), Encoding::Float));
}

BurnReport largeReport(int gpus) {
  BurnReport report;
  for (int i = 0; i < gpus; ++i) {
    GpuVerdict& gpu = report.gpus.emplace_back(fmt::format("0000:{:02x}:00.0", i), "model");
    for (int test = 0; test < 14; ++test)
      burn::record(gpu, {std::to_string(test), i == 5 ? Failed : Passed, std::string(300, 'x')});
  }
  burn::conclude(report);
  return report;
}

TEST(Report, TheTerminationMessageKeepsEveryVerdictIn4KiB) {
  for (const int gpus : {8, 64}) {
    const std::string text = burn::terminationMessage(largeReport(gpus));
    EXPECT_LE(text.size(), 4096);
    const auto report = fromJson<BurnReport>(json(text).root());
    EXPECT_THAT(report.gpus, SizeIs(gpus));
    EXPECT_EQ(report.gpus.at(5).verdict, Failed);
    EXPECT_THAT(report.gpus.at(5).message, HasSubstr("xxx"));
  }
}

TEST(Report, ALaterPassDoesNotHideAFailureNorADoubtAFailure) {
  BurnReport report{.gpus = {{"0"}, {"1"}}};
  burn::record(report.gpus[0], {"memory", Failed, "bad\x1b[2J"});
  burn::record(report.gpus[0], {"memory", Passed});
  burn::record(report.gpus[1], {"memory", Passed});
  burn::conclude(report, "stopped");
  EXPECT_EQ(report.verdict, Failed);
  EXPECT_THAT(report.gpus[0].tests, SizeIs(1));
  EXPECT_EQ(report.gpus[1].verdict, Inconclusive);
  EXPECT_THAT(burn::reportText(report),
              AllOf(HasSubstr("GPU 0: memory: bad"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace farrier::testing
