#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/meta.h"

namespace farrier {

enum class Verdict : std::uint8_t { Inconclusive, Passed, Failed };
constexpr auto enumNames(Verdict /*tag*/) {
  return std::array{"Inconclusive", "Passed", "Failed"};
}

/// Failed if any part failed; Passed only if there are parts and all of them passed.
template <class Part>
Verdict overallVerdict(const std::vector<Part>& parts) {
  Verdict overall = parts.empty() ? Verdict::Inconclusive : Verdict::Passed;
  for (const Part& part : parts) {
    if (part.verdict == Verdict::Failed) return Verdict::Failed;
    if (part.verdict == Verdict::Inconclusive) overall = Verdict::Inconclusive;
  }
  return overall;
}

struct TestResult {
  std::string name;
  Verdict verdict = Verdict::Inconclusive;
  std::string message;
  double seconds = 0;

  bool operator==(const TestResult&) const = default;
};

struct GpuVerdict {
  std::string id;
  std::string model;
  Verdict verdict = Verdict::Inconclusive;
  /// Why it did not pass.
  std::string message;
  std::vector<TestResult> tests;

  bool operator==(const GpuVerdict&) const = default;
};

/// What farrier-burn prints, and in short form leaves as its pod's termination message.
struct BurnReport {
  Verdict verdict = Verdict::Inconclusive;
  std::string recipe;
  std::string message;
  std::vector<GpuVerdict> gpus;
};

inline constexpr std::int64_t kDefaultTestSeconds = 900;

struct GpuTestSpec {
  std::string nodeName;
  std::string recipe = "quick";
  /// From the object's creation, so the wait for a place on the node counts.
  std::int64_t timeoutSeconds = kDefaultTestSeconds;
  /// The repair that asked for it; empty when a person did.
  std::string remediation;
  std::int64_t iterations = 1;
  /// Goes on to the next iteration after a failure.
  bool keepGoing = false;
  /// Addresses of GPUs to hand the pod directly. Empty asks the scheduler for all of them.
  std::vector<std::string> gpus;
};

enum class TestPhase : std::uint8_t { Pending, Running, Finished };
constexpr auto enumNames(TestPhase /*tag*/) {
  return std::array{"Pending", "Running", "Finished"};
}

struct GpuTestStatus {
  TestPhase phase = TestPhase::Pending;
  std::optional<Verdict> verdict;
  std::string reason;
  /// namespace/name, once there is one.
  std::string pod;
  std::vector<GpuVerdict> gpus;
  std::optional<Time> finishedAt;

  bool operator==(const GpuTestStatus&) const = default;
};

/// One run of farrier-burn on all of a node's GPUs.
struct GpuTest {
  static constexpr Resource kResource{kApiVersion, "GpuTest", "gputests"};

  Meta meta;
  GpuTestSpec spec;
  GpuTestStatus status;
};

}  // namespace farrier
