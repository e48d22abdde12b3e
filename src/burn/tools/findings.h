#pragma once

#include "base/json.h"
#include "burn/judge/baselines.h"
#include "burn/judge/speed.h"

namespace farrier::burn {

/// What a tool's output is judged against.
struct Expectations {
  /// In the tool's own unit: Gb/s for perftest, and otherwise GB/s.
  std::optional<double> minBandwidth;
  Baselines baselines;
};

/// Collects what one tool's output says, GPU by GPU.
class ToolFindings {
 public:
  /// Makes the GPU known, with or without results.
  GpuVerdict& gpu(std::string_view id);
  void add(std::string_view id, TestResult result);
  /// For a result that names no GPU. It counts for all, or for "node" if none is ever named.
  void addToAll(TestResult result);
  /// The first reason why the output proves no pass.
  void doubt(std::string why);
  /// Compares the speeds in the tests with this name across GPUs of one model.
  void compareSpeeds(const std::string& test, const Baselines& baselines = {},
                     const std::string& baselineName = {});

  BurnReport finish() &&;

  BurnReport report;

 private:
  std::map<std::string, std::size_t, std::less<>> places_;
  GpuVerdict shared_;
  GpuVerdict surplus_;
  std::string doubt_;
};

/// The output's lines, without line endings, colours or a byte-order mark.
std::vector<std::string> linesOf(std::string_view output);

/// The JSON object in the output, whatever stands before and after it.
Result<JsonDocument> jsonIn(std::string_view output);

/// Text as it is, and a number as it is written; empty for anything else.
std::string scalarOf(JsonView value);

// Each leaves its findings. What it cannot read, it leaves as a doubt.
void readAgfhc(std::string_view output, const Expectations& expected, ToolFindings& found);
void readRvs(std::string_view output, const Expectations& expected, ToolFindings& found);
void readDcgm(std::string_view output, const Expectations& expected, ToolFindings& found);
void readNvbandwidth(std::string_view output, const Expectations& expected, ToolFindings& found);
void readNccl(std::string_view output, const Expectations& expected, ToolFindings& found);
void readPerftest(std::string_view output, const Expectations& expected, ToolFindings& found);

/// Passed or Failed by a floor, with the flag that changes it named in a failure.
TestResult judgeBandwidth(std::string name, double speed, std::string unit, double floor);

}  // namespace farrier::burn
