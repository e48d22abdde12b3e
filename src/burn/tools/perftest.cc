// The output of ib_write_bw and its kin. The report's one entry is the RDMA device.

#include <re2/re2.h>

#include <cmath>

#include "base/text.h"
#include "burn/tools/findings.h"
#include "burn/tools/tools.h"

namespace farrier::burn {
namespace {

/// AMD's threshold, for a 400 Gb/s port.
constexpr double kUsualPortFloor = 380;

struct PortRun {
  std::string device = "rdma";
  bool begun = false;
  /// What turns the table's unit into Gb/s; unset before its header.
  std::optional<double> factor;
  /// Of the last row, which has the largest messages.
  std::optional<double> average;
  bool ended = false;
  std::string error;
  bool lacksPeer = false;
};

std::optional<double> factorOf(std::string_view unit) {
  if (unit == "Gb/sec") return 1;
  // perftest's MB is 2^20 bytes, and later releases say so.
  if (unit == "MB/sec" || unit == "MiB/sec") return 8 * 0x1p20 / 1e9;
  return std::nullopt;
}

void readLine(const std::string& line, PortRun& run) {
  static const RE2 kDevice(R"(^[^#]*?\bDevice\s*:\s*(\S+))");
  static const RE2 kHeader(R"(^#bytes\s.*BW average\[([^\]]+)\])");
  static const RE2 kRow(R"(\d+\s+\d+\s+[\d.]+\s+([\d.]+)\s+[\d.]+.*)");
  static const RE2 kNoPeer(
      "Couldn't connect to|Unable to (?:open file descriptor for|init the) socket connection");
  static const RE2 kError(
      R"((?i)\bfailed\b|couldn't|unable to|completion with error|segmentation fault|exit=[1-9])");
  double value = 0;
  if (std::string unit; RE2::PartialMatch(line, kHeader, &unit)) {
    run.factor = factorOf(unit);
  } else if (line.starts_with('#') || RE2::PartialMatch(line, kDevice, &run.device)) {
    return;
  } else if (run.factor && RE2::FullMatch(line, kRow, &value)) {
    // What it complained of before a result was no more than a warning.
    if (!run.average) run.error.clear();
    run.average = value * *run.factor;
    run.ended = false;
  } else if (line.starts_with("-----")) {
    run.ended = run.average.has_value();
  } else if (run.error.empty() && RE2::PartialMatch(line, kError)) {
    run.error = line;
    run.lacksPeer = RE2::PartialMatch(line, kNoPeer);
  }
}

TestResult judge(const PortRun& run, const Expectations& expected) {
  const std::string name = "rdma-bandwidth";
  if (!run.error.empty() && run.lacksPeer)
    return {name, Verdict::Inconclusive, kForWantOfAPeer + run.error};
  if (!run.error.empty() && !run.begun && !run.factor)
    return {name, Verdict::Inconclusive, "it did not start: " + run.error};
  if (!run.error.empty()) return {name, Verdict::Failed, "it crashed: " + run.error};
  if (!run.average || !run.ended)
    return {name, Verdict::Inconclusive,
            "the output is cut off, or has no table in Gb/sec or MB/sec"};
  return judgeBandwidth(name, std::round(*run.average * 100) / 100, "Gb/s",
                        expected.minBandwidth.value_or(kUsualPortFloor));
}

}  // namespace

void readPerftest(std::string_view output, const Expectations& expected, ToolFindings& found) {
  static const RE2 kTitle(R"([A-Za-z_ ]+ BW Test)");
  PortRun run;
  for (const std::string& line : linesOf(output)) {
    const bool isTitle = RE2::FullMatch(line, kTitle);
    const bool isSecondTable = run.ended && line.starts_with("#bytes");
    if ((isTitle && run.begun) || isSecondTable) {
      found.add(run.device, judge(run, expected));
      run = {.device = run.device};
    }
    run.begun |= isTitle;
    readLine(line, run);
  }
  found.add(run.device, judge(run, expected));
}

}  // namespace farrier::burn
