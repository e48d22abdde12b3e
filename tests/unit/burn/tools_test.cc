// The outputs here are made up, after each tool's documented format.

#include "burn/tools/tools.h"

#include <re2/re2.h>

#include "burn/report.h"
#include "burn/report_text.h"
#include "support/helpers.h"
#include "unit/property.h"

namespace farrier::testing {
namespace {

using burn::Tool;

constexpr const char* kAgfhc = R"({"program_args": {"device_ids": ["GPU-00", "GPU-01", "GPU-02"]},
  "test_summary": {"hbm_bw": {"total_iterations": 1, "passed": 1, "failed": 0, "skipped": 0, "queued": 0}},
  "test_results": {"a": {"test": "gfx_dgemm", "state": "passed"},
                   "b": {"test": "hbm_bw", "state": "PASSED", "primary_action_subject": ""}}})";

constexpr const char* kRvs = R"({"version": "1.0", "gst": {"fp16": [
  {"gpu_id": "42583", "gpu_index": "0", "target": "523000", "dtype": "fp16_r", "gflops": "601000", "pass": "true"},
  {"gpu_id": "27226", "gpu_index": "1", "target": "523000", "dtype": "fp16_r", "gflops": "598000", "pass": "true"}]}})";

constexpr const char* kRvsText =
    "[RESULT] [ 1200.5] [fp16] [GPU:: 42583] GFLOPS 601000 Target GFLOPS: 523000 met: TRUE\n"
    "[RESULT] [ 1210.5] [fp16] [GPU:: 27226] GFLOPS 598000 Target GFLOPS: 523000 met: TRUE\n"
    "+------+------+\n| Action Name | Module | Result |\n+------+------+\n"
    "| fp16        | GST    | \x1b[32mPASS\x1b[0m   |\n+------------+\n";

constexpr const char* kDcgm31 = R"({"DCGM GPU Diagnostic": {"test_categories": [
  {"category": "Deployment", "tests": [{"name": "Persistence Mode", "results": [{"status": "Pass"}]}]},
  {"category": "Hardware", "tests": [{"name": "GPU Memory", "results": [
    {"gpu_ids": "0,1", "status": "Pass", "info": "fine"}, null, {"gpu_ids": "2", "status": "Pass"}]}]}]}})";

constexpr const char* kDcgm33 = R"({"DCGM GPU Diagnostic": {"test_categories": [
  {"category": "Deployment", "tests": [{"name": "Page Retirement/Row Remap", "results": [{"gpu_id": 0, "status": "Pass" }]}]},
  {"category": "Integration", "tests": [{"name": "PCIe", "results": [
    {"gpu_id": "0", "status": "Pass"}, {"gpu_id": "1", "status": "Pass"}]}]}]},
  "version": "3.3.9", "GPU Device IDs": ["2330", "2330"], "GPU Device Serials": {"0": "1", "1": "2"}})";

constexpr const char* kDcgm4 = R"({"DCGM Diagnostic": {"test_categories": [
  {"category": "Deployment", "tests": [{"name": "software", "test_summary": {"status": "Pass" }, "results": [
    {"entity_group": "GPU", "entity_group_id": 1, "entity_id": 0, "status": "Pass" },
    {"entity_group": "GPU", "entity_group_id": 1, "entity_id": 1, "status": "Pass" }]}]},
  {"category": "Hardware", "tests": [{"name": "memory", "results": [
    {"entity_group": "GPU", "entity_id": 0, "status": "Pass", "info": ["fine"]},
    {"entity_group": "GPU", "entity_id": 1, "status": "Pass"}]}]}]},
  "metadata": {"version": "4.6.0"},
  "entity_groups": [{"entity_group": "GPU", "entities": [{"entity_id": 0, "device_id": "2330"}, {"entity_id": 1}]}]})";

constexpr const char* kNvbandwidth =
    R"json({"nvbandwidth": {"version": "v0.8", "CUDA Runtime Version": 13000,
  "GPU Device list": ["0: NVIDIA H200 (00000000:1B:00)", "1: NVIDIA H200 (00000000:2B:00)", "2: NVIDIA H200 (00000000:3B:00)"],
  "testcases": [
    {"name": "host_to_device_memcpy_ce", "status": "Passed", "bandwidth_matrix": [["55.1", "54.8", "55.3"]], "sum": 165.2},
    {"name": "device_to_device_memcpy_read_ce", "status": "Passed",
     "bandwidth_matrix": [["N/A", "371", "372"], ["373", "N/A", "374"], ["375", "376", "N/A"]]}]}})json";

constexpr const char* kNccl =
    R"(# nThread 1 nGpus 2 minBytes 1024 maxBytes 2147483648 step: 2(factor) validation: 1
#  Rank  0 Group  0 Pid   71 on node-a device  0 [0000:1b:00] NVIDIA H200
#  Rank  1 Group  0 Pid   71 on node-a device  1 [0000:2b:00] NVIDIA H200
node-a:71:80 [0] NCCL WARN Failed to open libibverbs.so
  1073741824     268435456     float     sum      -1   3301.2  325.26  325.26      0   3299.8  325.40  325.40      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 325.33
)";

constexpr const char* kPerftest = R"(-----------------------------------
                    RDMA_Write BW Test
 Dual-port       : OFF		Device         : mlx5_0
-----------------------------------
 #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]
 1024       5000             4000.00            3900.00		   3.99
 65536      5000             46600.00            46500.00		   0.744
-----)";

const std::vector<std::pair<Tool, std::string>> kGood{{Tool::Agfhc, kAgfhc},
                                                      {Tool::Rvs, kRvs},
                                                      {Tool::Rvs, kRvsText},
                                                      {Tool::Dcgm, kDcgm31},
                                                      {Tool::Dcgm, kDcgm33},
                                                      {Tool::Dcgm, kDcgm4},
                                                      {Tool::Nvbandwidth, kNvbandwidth},
                                                      {Tool::Nccl, kNccl},
                                                      {Tool::Perftest, kPerftest}};

BurnReport parse(Tool tool, std::string_view output, std::optional<double> floor = {}) {
  static const auto kBaselines = must(burn::loadBaselines(""));
  return burn::parseToolOutput(tool, output, {floor, kBaselines});
}

using Edits = std::vector<std::pair<std::string, std::string>>;

BurnReport parseEdited(Tool tool, std::string output, const Edits& edits) {
  for (const auto& [pattern, replacement] : edits)
    EXPECT_GT(RE2::GlobalReplace(&output, pattern, replacement), 0) << pattern;
  return parse(tool, output);
}

/// The first letter of the verdict, and of each GPU's: "F:PF".
std::string verdicts(Tool tool, const std::string& output, const Edits& edits = {}) {
  const BurnReport report = parseEdited(tool, output, edits);
  std::string letters = fmt::format("{}:", nameOf(report.verdict).front());
  for (const GpuVerdict& gpu : report.gpus) letters += nameOf(gpu.verdict).front();
  return letters;
}

TEST(Tools, GoodOutputPassesHoweverItWasSaved) {
  for (const auto& [tool, output] : kGood) {
    const BurnReport plain = parse(tool, output);
    EXPECT_EQ(plain.verdict, Verdict::Passed) << output << burn::reportText(plain);
    const auto saved = parseEdited(
        tool, "\xef\xbb\xbfMy run of Monday\n\n" + output + "\n\nDone.\n", {{"\n", "\r\n"}});
    EXPECT_EQ(burn::reportJson(saved), burn::reportJson(plain));
  }
}

TEST(Tools, OutputThatIsCutOffAnywhereOrIsAnotherToolsNeverPasses) {
  for (const auto& [tool, output] : kGood) {
    for (std::size_t size = 0; size + 1 < output.size(); ++size)
      ASSERT_NE(parse(tool, output.substr(0, size)).verdict, Verdict::Passed)
          << output.substr(0, size);
    for (const auto& [other, foreign] : kGood) {
      if (other == tool) continue;
      EXPECT_EQ(parse(tool, foreign).verdict, Verdict::Inconclusive) << nameOf(tool) << foreign;
    }
  }
}

TEST(Tools, AnyDamageGivesAReportThatHoldsTogether) {
  forAll([] {
    auto [tool, output] = *rc::gen::elementOf(kGood);
    const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, output.size()));
    output.replace(
        at, *rc::gen::inRange<std::size_t>(0, 30),
        soupOf({"[", "]", "{}", ",", "\"", "null", "1e999", "-1", "\n", "\x1b"}).substr(0, 12));
    const BurnReport report = parse(tool, output);
    RC_ASSERT(report.verdict == overallVerdict(report.gpus));
    RC_ASSERT(JsonDocument::parse(burn::reportJson(report)).has_value());
    RC_ASSERT(!burn::reportText(report).contains('\x1b'));
  });
}

TEST(Agfhc, BlamesTheSubjectsOfAFailure) {
  const auto failing = [](const std::string& subject, const std::string& state = "Failed") {
    return verdicts(Tool::Agfhc, kAgfhc,
                    {{"PASSED", state}, {R"(subject": "")", R"(subject": ")" + subject + "\""}});
  };
  EXPECT_EQ(failing("GPU-00:GPU-02"), "F:FPF");
  EXPECT_EQ(failing("GPU-01", "exploded"), "F:PFP");
  for (const char* subject : {"SYSTEM", "UNKNOWN", ""}) EXPECT_EQ(failing(subject), "F:FFF");
  EXPECT_EQ(failing("PROGRAM"), "I:III");
  EXPECT_EQ(verdicts(Tool::Agfhc, kAgfhc, {{"iterations\": 1", "iterations\": 10"}}), "I:III");
  EXPECT_EQ(failing("", "queued"), "I:III");
  EXPECT_EQ(verdicts(Tool::Agfhc, kAgfhc, {{R"((?i)state": "passed)", R"(state": "skipped)"}}),
            "I:III");
  EXPECT_EQ(verdicts(Tool::Agfhc, kAgfhc, {{R"("failed": 0)", R"("failed": 1)"}}), "F:FFF");
}

TEST(Rvs, IsJudgedByItsEntries) {
  EXPECT_EQ(verdicts(Tool::Rvs, std::string(kRvs) + "}}}"), "P:PP");
  EXPECT_EQ(
      verdicts(Tool::Rvs, kRvs, {{R"(598000", "pass": "true)", R"(598000", "pass": "false)"}}),
      "F:PF");
  EXPECT_EQ(verdicts(Tool::Rvs, kRvs, {{R"(, "pass": "true")", ""}}), "I:II");
  EXPECT_TRUE(parseEdited(Tool::Rvs, kRvs, {{"598000", "200000"}}).gpus.at(1).outlier);
  EXPECT_EQ(verdicts(Tool::Rvs, kRvsText, {{"(601000.*)TRUE", "\\1FALSE"}, {"PASS", "FAIL"}}),
            "F:FP");
  EXPECT_EQ(verdicts(Tool::Rvs, kRvsText, {{"PASS", "FAIL"}}), "F:FF");
}

TEST(Dcgm, EachVersionNamesItsGpuAndWarning) {
  const auto old =
      parseEdited(Tool::Dcgm, kDcgm31,
                  {{R"("2", "status": "Pass")", R"("2", "status": "Fail", "warnings": "DBE")"}});
  EXPECT_EQ(old.gpus.at(2).message, "GPU Memory: DBE");
  EXPECT_EQ(old.gpus.at(1).verdict, Verdict::Passed);
  const auto middle = parseEdited(
      Tool::Dcgm, kDcgm33,
      {{R"("Pass" })", R"("Fail", "warnings": [{"warnings": "remap", "error_id": 80}]})"}});
  EXPECT_EQ(middle.gpus.at(0).message, "Page Retirement/Row Remap: remap");
  const auto recent = parseEdited(
      Tool::Dcgm, kDcgm4,
      {{R"("Pass"}\])", R"("Fail", "warnings": [{"warning": "bad", "error_id": 52}]}])"}});
  EXPECT_EQ(recent.gpus.at(1).message, "memory: bad");
  EXPECT_EQ(recent.gpus.at(0).verdict, Verdict::Passed);
}

TEST(Dcgm, SetupProblemsSkipsAndRunsThatNeverHappenedAreInconclusive) {
  EXPECT_EQ(
      verdicts(Tool::Dcgm, kDcgm4,
               {{R"("Pass" })", R"("Fail", "warnings": [{"warning": "w", "error_id": 29}]})"}}),
      "I:II");
  EXPECT_EQ(verdicts(Tool::Dcgm, kDcgm31,
                     {{R"({"status": "Pass"})", R"({"status": "Fail", "warnings": "off"})"}}),
            "I:III");
  EXPECT_EQ(verdicts(Tool::Dcgm, kDcgm4, {{"Pass", "Skip"}}), "I:II");
  EXPECT_EQ(verdicts(Tool::Dcgm, kDcgm4, {{R"("Pass"([,}]))", R"("Skip"\1)"}}), "I:II");
  EXPECT_EQ(verdicts(Tool::Dcgm, kDcgm4, {{R"("Pass"}\])", R"("Not Run"}])"}}), "I:PI");
  EXPECT_THAT(parse(Tool::Dcgm,
                    R"({"DCGM Diagnostic": {"version": "4.6.0", "runtime_error": "no engine"}})")
                  .message,
              HasSubstr("no engine"));
}

TEST(Dcgm, AWarningIsShownAndFailsOnlyIfItIsGrave) {
  const auto warned = [](int severity) {
    const auto warning = fmt::format(
        R"("Warn", "warnings": [{{"warning": "w", "error_severity": {}}}]}}])", severity);
    return parseEdited(Tool::Dcgm, kDcgm4, {{R"("Pass"}\])", warning}});
  };
  EXPECT_EQ(warned(1).verdict, Verdict::Passed);
  EXPECT_THAT(burn::reportText(warned(1)), HasSubstr("GPU 1: memory warns: w"));
  EXPECT_EQ(warned(2).verdict, Verdict::Failed);
}

TEST(Dcgm, AFailureThatNamesNoGpuOrIsInALaterIterationCounts) {
  EXPECT_EQ(verdicts(Tool::Dcgm, kDcgm4,
                     {{R"(summary": {"status": "Pass")", R"(summary": {"status": "Fail")"}}),
            "F:FF");
  const auto runs =
      fmt::format(R"({{"iterations": [{0}, LAST{0}], "Overall Result": "Pass"}})", kDcgm33);
  EXPECT_EQ(verdicts(Tool::Dcgm, runs, {{"LAST", ""}}), "P:PP");
  EXPECT_EQ(verdicts(Tool::Dcgm, runs, {{R"((?s)LAST(.*"1", "status": ")Pass)", "\\1Fail"}}),
            "F:PF");
  EXPECT_EQ(verdicts(Tool::Dcgm, runs, {{"LAST", ""}, {R"(Result": "Pass)", R"(Result": "Fail)"}}),
            "F:FF");
  EXPECT_EQ(verdicts(Tool::Dcgm, fmt::format("{0}\n{0}", kDcgm4)), "I:");
}

TEST(Nvbandwidth, ItsSpeedsAreJudgedThoughItSaysPassed) {
  const auto with = [](const Edits& edits) {
    return verdicts(Tool::Nvbandwidth, kNvbandwidth, edits);
  };
  EXPECT_EQ(with({{"54.8", "26.0"}}), "F:PFP");
  EXPECT_EQ(with({{"37[2456]", "120"}}), "F:PPF");
  EXPECT_EQ(with({{"37[13]", "120"}}), "F:FFP");
  EXPECT_EQ(with({{"\"37", "\"2"}}), "F:FFF");
  EXPECT_EQ(with({{"read_ce", "bidirectional"},
                  {R"(\[\["N/A")",
                   R"([["N/A", "1", "1"], ["1", "N/A", "1"], ["1", "1", "N/A"], ["N/A")"}}),
            "P:PPP");
  for (const char* status : {"Error", "ERROR", "Running"})
    EXPECT_EQ(with({{"Passed", status}}), "F:FFF");
  EXPECT_EQ(with({{"Passed", "Waived"}}), "I:III");
  // A board of four has no switch, and each peer gets a third of the links.
  EXPECT_EQ(with({{"\"37", "\"13"}}), "P:PPP");
  EXPECT_EQ(with({{"37[2456]", "N/A"}}), "I:PPI");
  EXPECT_EQ(with({{"H200", "L40S"}, {"37[13]", "26"}, {"37[2456]", "13"}}), "P:PPP");
  EXPECT_EQ(parse(Tool::Nvbandwidth, kNvbandwidth, 60).verdict, Verdict::Failed);
}

TEST(Nccl, FailsForWrongValuesACrashOrLowBandwidth) {
  const auto with = [](const Edits& edits) { return verdicts(Tool::Nccl, kNccl, edits); };
  EXPECT_EQ(with({{"0 OK", "4 FAILED"}}), "F:FF");
  EXPECT_EQ(with({{"325.26      0", "325.26     12"}}), "F:FF");
  EXPECT_EQ(with({{"      0", "  2e-07"}, {" Group  0", ""}}), "P:PP");
  EXPECT_EQ(with({{"(?s)# Out.*", "node-a: Test NCCL failure common.cu:1 'internal error'\n"}}),
            "F:FF");
  EXPECT_EQ(with({{": 325.33", ": 99.9"}}), "F:FF");
  EXPECT_EQ(with({{"(?s)# Out.*", "node-a: Test CUDA failure common.cu:1 'out of memory'\n"}}),
            "I:II");
  EXPECT_EQ(with({{"#  Rank  1.*\n", ""}, {": 325.33", ": 0"}}), "I:I");
  EXPECT_EQ(with({{"# Avg", "# It should print Avg"}}), "I:II");
  EXPECT_EQ(parse(Tool::Nccl, kNccl, 400).verdict, Verdict::Failed);
  EXPECT_EQ(verdicts(Tool::Nccl, std::string(kNccl) + std::string(kNccl).substr(0, 200)).front(),
            'I');
}

TEST(Perftest, ReadsItsUnitAndItsLargestMessages) {
  const BurnReport report = parse(Tool::Perftest, kPerftest);
  EXPECT_EQ(report.gpus.at(0).id, "mlx5_0");
  EXPECT_EQ(report.gpus[0].tests.at(0).speed, 390.1);
  EXPECT_EQ(verdicts(Tool::Perftest, kPerftest, {{"46500", "23000"}}), "F:F");
  EXPECT_EQ(verdicts(Tool::Perftest, kPerftest, {{" #bytes", "Setting affinity failed\n #bytes"}}),
            "P:P");
  EXPECT_EQ(verdicts(Tool::Perftest, kPerftest, {{"MB/sec", "furlongs"}}), "I:I");
  EXPECT_THAT(parse(Tool::Perftest, "Couldn't connect to 10.0.0.2:18515\n").gpus.at(0).message,
              HasSubstr("peer"));
  EXPECT_EQ(parse(Tool::Perftest, kPerftest, 395).verdict, Verdict::Failed);
}

}  // namespace
}  // namespace farrier::testing
