#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/fault.h"
#include "model/gpu_test.h"
#include "model/selector.h"

namespace farrier {

enum class Mode : std::uint8_t { Observe, Approve, Auto };
constexpr auto enumNames(Mode /*tag*/) {
  return std::array{"Observe", "Approve", "Auto"};
}

/// A number of nodes, or a percentage of a pool.
struct Share {
  std::int64_t amount = 0;
  bool isPercent = false;

  /// Rounds down, so that a limit is never passed, but never gives less than `atLeast`.
  [[nodiscard]] std::int64_t of(std::int64_t poolSize, std::int64_t atLeast) const;
};

struct TestProfile {
  bool skip = false;
  std::string recipe = "quick";
  std::int64_t timeoutSeconds = kDefaultTestSeconds;
};

/// A node condition, set by another tool, that starts a repair.
struct Mapping {
  std::string nodeCondition;
  bool physicalActionNeeded = false;
  bool skipRebootStep = false;
  std::string notifyRemediationMessage;
  std::string notifyTestFailureMessage;
  std::optional<TestProfile> test;
};

struct Breaker {
  Share threshold{20, true};
  Duration window = 10min;
};

struct Timeouts {
  /// For a person, a free slot or running jobs: long enough to span a weekend.
  Duration waiting = 72h;
  Duration drain = 30min;
  Duration reboot = 30min;
  Duration ready = 15min;
  /// For a condition to turn False after the remedy.
  Duration clear = 10min;
};

struct RemediationPolicy {
  bool enable = false;
  Share maxUnavailable{10, true};
  Share maxTainted{30, true};
  std::optional<Breaker> breaker;
  Duration settleTime = 1min;
  Timeouts timeouts;
  std::int64_t maxRebootsPerWindow = 3;
  Duration rebootWindow = 5h;
  TestProfile test;
  std::vector<Mapping> mappings{{.nodeCondition = "AMDGPUUnhealthy"}};
};

struct PolicyCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::int64_t observedGeneration = 0;
  Time lastTransitionTime;

  bool operator==(const PolicyCondition&) const = default;
};

struct FleetPolicyStatus {
  std::vector<PolicyCondition> conditions;

  bool operator==(const FleetPolicyStatus&) const = default;
};

/// What may happen to the nodes that it selects.
struct FleetPolicy {
  static constexpr Resource kResource{kApiVersion, "FleetPolicy", "fleetpolicies"};

  Meta meta;
  std::int64_t priority = 0;
  Selector nodeSelector;
  Mode mode = Mode::Observe;
  RemediationPolicy remediation;
  std::vector<FaultOverride> faults;
  /// What is wrong with the spec, each naming its field. A policy with any permits nothing.
  std::vector<std::string> problems;
  FleetPolicyStatus status;

  /// Why it lets Farrier change nothing on a node; empty when it does.
  [[nodiscard]] std::string restraint() const;
};

template <>
FleetPolicy fromJson<FleetPolicy>(JsonView json);

}  // namespace farrier
