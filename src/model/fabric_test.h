#pragma once

#include "model/gpu_test.h"

namespace farrier {

enum class FabricRecipe : std::uint8_t { Collective, Perftest };
constexpr auto enumNames(FabricRecipe /*tag*/) {
  return std::array{"collective", "perftest"};
}

enum class FabricPurpose : std::uint8_t { Intake, IdleCheck };
constexpr auto enumNames(FabricPurpose /*tag*/) {
  return std::array{"Intake", "IdleCheck"};
}

struct FabricTestSpec {
  static constexpr std::int64_t kMostNodes = 512;

  std::vector<std::string> nodeNames;
  std::vector<std::string> provenNodes;
  FabricRecipe recipe = FabricRecipe::Collective;
  std::vector<std::string> rails;
  std::optional<double> minBandwidth;
  std::string rackLabel;
  std::int64_t maxPairs = kMostNodes / 2;
  std::int64_t roundSeconds = 1200;
  std::int64_t waitSeconds = 300;
  std::optional<FabricPurpose> purpose;

  std::string image;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> env;
  std::map<std::string, std::int64_t> extraResources;
  std::vector<std::string> resourceClaimTemplates;
  std::string networks;

  [[nodiscard]] bool isCollective() const { return recipe == FabricRecipe::Collective; }
  /// `nodeNames` and `provenNodes`, sorted and each once.
  [[nodiscard]] std::vector<std::string> everyNode() const;
};

/// A node as it was when the test began.
struct FabricMember {
  std::string name;
  std::string gpus;
  std::string rack;
  std::string clique;

  /// The nodes that share switches with it have the same domain. It is empty if it is unknown.
  [[nodiscard]] std::string domain() const;
  bool operator==(const FabricMember&) const = default;
};

enum class TrialScope : std::uint8_t { Pair, Group, Racks };
constexpr auto enumNames(TrialScope /*tag*/) {
  return std::array{"Pair", "Group", "Racks"};
}

/// One run of the recipe on some of the nodes, with a GpuTest on each.
struct Trial {
  std::int64_t round = 0;
  TrialScope scope = TrialScope::Pair;
  std::vector<std::string> nodes;
  Time startedAt;
  std::optional<Time> endedAt;
  std::map<std::string, double> speeds;
  std::vector<std::string> failed;
  std::string failure;
  std::string problem;

  bool operator==(const Trial&) const = default;
};

enum class Culprit : std::uint8_t { Unclear, Node, Rail, Switch, NotTested };
constexpr auto enumNames(Culprit /*tag*/) {
  return std::array{"Unclear", "Node", "Rail", "Switch", "NotTested"};
}

struct FabricFinding {
  Culprit culprit = Culprit::Unclear;
  std::vector<std::string> nodes;
  std::string message;

  [[nodiscard]] bool blamesNode() const {
    return culprit == Culprit::Node || culprit == Culprit::Rail;
  }
  bool operator==(const FabricFinding&) const = default;
};

struct FabricTestStatus {
  TestPhase phase = TestPhase::Pending;
  std::optional<Verdict> verdict;
  Reason reason;
  std::optional<Time> startedAt;
  std::optional<Time> finishedAt;
  std::vector<FabricMember> members;
  std::vector<Trial> trials;
  std::vector<std::string> passed;
  std::vector<FabricFinding> findings;

  [[nodiscard]] std::int64_t rounds() const { return trials.empty() ? 0 : trials.back().round; }
  /// Null if there is none.
  [[nodiscard]] const FabricFinding* findingAbout(const std::string& node) const;
  bool operator==(const FabricTestStatus&) const = default;
};

/// A test of the network between nodes, which goes on until it knows what is at fault.
struct FabricTest {
  static constexpr Resource kResource{kApiVersion, "FabricTest", "fabrictests"};

  Meta meta;
  FabricTestSpec spec;
  FabricTestStatus status;
  /// If a field has a value that this release does not know, this names the field and the value.
  std::string unknown;

  /// The name of the GpuTest that one member of a trial runs.
  [[nodiscard]] std::string testOf(std::int64_t trial, std::int64_t member) const;
  [[nodiscard]] std::string meetingOf(std::int64_t trial) const;
};

}  // namespace farrier
