#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/meta.h"
#include "model/reason.h"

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
  std::optional<double> speed;
  std::string unit;
  bool outlier = false;

  bool operator==(const TestResult&) const = default;
};

struct GpuVerdict {
  std::string id;
  std::string model;
  Verdict verdict = Verdict::Inconclusive;
  std::string message;
  std::vector<TestResult> tests;
  bool outlier = false;
  std::string backend;
  std::vector<std::string> notes;

  bool operator==(const GpuVerdict&) const = default;
};

/// One cell of the GPU-to-GPU matrix.
struct LinkResult {
  std::string from;
  std::string to;
  /// The route is nvlink, xgmi, pcie or host. Only links with the same route are compared.
  std::string route;
  Verdict verdict = Verdict::Inconclusive;
  std::string message;
  /// The speed is in GB/s.
  std::optional<double> speed;
  bool outlier = false;
};

/// What farrier-burn prints, and in short form leaves as its pod's termination message.
struct BurnReport {
  Verdict verdict = Verdict::Inconclusive;
  std::string recipe;
  std::string message;
  std::vector<GpuVerdict> gpus;
  std::string framework;
  std::vector<LinkResult> links;
  std::vector<std::string> notes;
};

/// A report's message begins with this if no runtime listed a GPU, as when the image does not match
/// the driver.
inline constexpr std::string_view kNoDeviceFound = "no device was found";

/// The time that a test's pod may take to pull its images, on top of the test's own.
inline constexpr Duration kLongestPull = 1h;

enum class TestPurpose : std::uint8_t { BurnIn, Fabric, IdleCheck };
constexpr auto enumNames(TestPurpose /*tag*/) {
  return std::array{"BurnIn", "Fabric", "IdleCheck"};
}

inline constexpr std::string_view kCollectiveRecipe = "collective";
// The paths of that recipe: the GPUs of one node, the Nth GPU of every node, and all the GPUs.
inline constexpr std::string_view kLocalPath = "local";
inline constexpr std::string_view kRailPath = "rail ";
inline constexpr std::string_view kWholePath = "all";

/// One node's place in a trial of a FabricTest.
struct FabricSeat {
  std::string fabricTest;
  std::int64_t trial = 0;
  std::int64_t members = 0;
  std::int64_t member = 0;
  std::string meeting;
};

struct GpuTestSpec {
  std::string nodeName;
  std::string recipe = "quick";
  /// This counts from the object's creation, so it includes the wait for room on the node.
  std::optional<std::int64_t> timeoutSeconds;
  std::string remediation;
  /// If one of these two is unset, the recipe decides it.
  std::optional<std::int64_t> iterations;
  std::optional<bool> stopOnFailure;
  std::vector<std::string> gpus;
  std::string recipeYaml;

  std::string framework = "builtin";
  std::string image;
  std::vector<std::string> arguments;
  std::optional<double> minBandwidth;
  std::map<std::string, std::int64_t> extraResources;

  std::string networks;

  std::optional<TestPurpose> purpose;
  std::vector<std::string> rails;
  std::string peerNode;
  std::string peerAddress;
  std::optional<FabricSeat> seat;
  std::map<std::string, std::string> env;
  std::vector<std::string> resourceClaimTemplates;

  [[nodiscard]] bool usesTool() const { return framework != "builtin"; }
  [[nodiscard]] bool testsPorts() const { return framework == "perftest"; }
  [[nodiscard]] bool isCollective() const {
    return !usesTool() && recipeYaml.empty() && recipe == kCollectiveRecipe;
  }
  /// The test's results are for ports or paths, and name no GPU.
  [[nodiscard]] bool testsNetwork() const { return testsPorts() || isCollective(); }
  /// What each of the test's results is for.
  [[nodiscard]] std::string_view part() const {
    if (isCollective()) return "path";
    return testsPorts() ? "port" : "GPU";
  }
  /// Other nodes' pods connect to this test's pod.
  [[nodiscard]] bool listens() const { return (seat || !rails.empty()) && peerAddress.empty(); }
  [[nodiscard]] bool onlyListens() const { return listens() && !isCollective(); }
  /// The test stops when a job needs its node.
  [[nodiscard]] bool givesWay() const {
    return purpose == TestPurpose::IdleCheck || purpose == TestPurpose::Fabric;
  }
  [[nodiscard]] bool isByPerson() const { return remediation.empty() && !purpose; }
  /// Returns `timeoutSeconds` if it is set, and otherwise the time that the recipe needs.
  [[nodiscard]] std::chrono::seconds timeout() const;
};

enum class TestPhase : std::uint8_t { Pending, Running, Finished };
constexpr auto enumNames(TestPhase /*tag*/) {
  return std::array{"Pending", "Running", "Finished"};
}

struct GpuTestStatus {
  TestPhase phase = TestPhase::Pending;
  std::optional<Verdict> verdict;
  Reason reason;
  std::string pod;
  std::vector<GpuVerdict> gpus;
  std::optional<Time> finishedAt;
  /// Only the size of `status.report` is a member, so that no cache keeps its text.
  std::optional<std::int64_t> reportBytes;
  std::string reportProblem;
  std::string address;
  std::map<std::string, std::string> serials;
  /// The image could not be pulled or could use no GPU, so another test would fail in the same way.
  bool imageFailed = false;

  /// The test has its verdict, and no more of its report will arrive.
  [[nodiscard]] bool isComplete() const {
    return verdict && (gpus.empty() || reportBytes || !reportProblem.empty());
  }

  bool operator==(const GpuTestStatus&) const = default;
};

/// One run of farrier-burn on all of a node's GPUs.
struct GpuTest {
  static constexpr Resource kResource{kApiVersion, "GpuTest", "gputests"};

  Meta meta;
  GpuTestSpec spec;
  GpuTestStatus status;
  /// If a field has a value that this release does not know, this names the field and the value.
  std::string unknown;
};

}  // namespace farrier
