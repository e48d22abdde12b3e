#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/check_policy.h"
#include "model/fault.h"
#include "model/mapping.h"
#include "model/platform.h"
#include "model/power_policy.h"
#include "model/selector.h"
#include "model/window.h"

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

void readShare(const Field& field, Share& target);

/// A limit on the nodes in repair that share one label's value, such as a rack.
struct DomainLimit {
  std::string label;
  Share maxUnavailable{1, false};
};

struct Breaker {
  Share threshold{20, true};
  Duration window = 10min;
};

struct Timeouts {
  /// The default is long enough to wait for a person over a weekend.
  Duration waiting = 72h;
  Duration drain = 30min;
  Duration reset = 5min;
  Duration reboot = 30min;
  Duration replace = 2h;
  Duration ready = 15min;
  Duration clear = 10min;
  Duration workflow = 3h;
  Duration driverUpgrade = 2h;
};

struct DrainPolicy {
  /// If this is false, a reset evicts only the pods that it would kill.
  bool allPodsForReset = false;
  std::vector<std::string> ignoreNamespaces;
  std::int64_t gracePeriodSeconds = -1;
  Duration letJobsFinish{};
};

/// When the pods of one GPU are evicted ahead of the node's drain.
struct DeadGpuPolicy {
  /// No work on a GPU survives these faults.
  std::vector<std::string> faults{
      "Xid79",         "Xid95",       "GpuMissing",  "GpuPcieRecoveryFailed",
      "AmdDeviceLost", "AmdPciError", "AmdRasFatal", "AmdResetFailed",
      "XeWedged",      "I915Wedged"};
  std::int64_t gracePeriodSeconds = 30;
  bool overrideDisruptionBudgets = false;
};

struct RedfishPolicy {
  std::string secretName;
  std::string address;
  std::map<std::string, std::string> addresses;

  /// The result is empty for a node that has no BMC.
  [[nodiscard]] std::string addressOf(const std::string& node) const;
};

struct WorkflowPolicy {
  /// If this is empty, Farrier's own namespace is used.
  std::string ns;
  std::string serviceAccountName;
  std::string instanceId;
  std::string testerImage;
};

/// When a job is blamed for hanging GPUs.
struct BlamePolicy {
  std::int64_t nodes = 3;
  Duration window = 1h;
  /// After these fault codes and conditions, the GPU works again.
  std::vector<std::string> hangs{"Xid8",          "Xid46",
                                 "Xid109",        "AmdRingTimeout",
                                 "AmdQueueHang",  "AmdSchedulerHang",
                                 "XeJobTimeout",  "I915Hang",
                                 "AMDGPUHwsHang", "AMDGPUGeneralApplicationFault"};
};

/// What to do about a cloud's notice of maintenance.
struct NoticePolicy {
  bool enable = true;
  Duration keepOffBefore = 12h;
  Duration drainBefore = 30min;
};

/// A key of a ConfigMap in Farrier's namespace.
struct MappingSource {
  std::string name;
  std::string key = "workflow";
};

/// In a taint's value, this stands for the fault's code or the condition's type.
inline constexpr std::string_view kCausePlaceholder = "{cause}";

struct RemediationPolicy {
  bool enable = false;
  Share maxUnavailable{10, true};
  Share maxTainted{30, true};
  std::vector<DomainLimit> domainLimits;
  Breaker breaker;
  std::vector<MaintenanceWindow> maintenanceWindows;
  BlamePolicy blame;
  bool resetGpus = true;
  std::optional<RedfishPolicy> redfish;
  DrainPolicy drain;
  DeadGpuPolicy deadGpus;
  WorkflowPolicy workflows;
  /// If this is empty, Farrier's usual taint is used.
  std::vector<Taint> taints;
  Labels labels;
  Duration settleTime = 1min;
  Timeouts timeouts;
  Duration keepSucceeded = 24h;
  Duration keepFailed = 24h;
  RecoveryPolicy recovery;
  TestProfile test;
  std::vector<Mapping> mappings = defaultMappings();
  std::optional<MappingSource> mappingsFrom;
  std::optional<ReplacePolicy> replace;
  /// If this is unset, a node that is not Ready is left alone.
  std::optional<Duration> deadAfter;
  NoticePolicy notices;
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

/// What Farrier may do to the nodes that the policy selects.
/// This is half of PyTorch's timeout for a collective, so a stall is reported before the job dies.
inline constexpr Duration kStallAfter = 5min;

struct FleetPolicy {
  static constexpr Resource kResource{kApiVersion, "FleetPolicy", "fleetpolicies"};

  Meta meta;
  std::int64_t priority = 0;
  Selector nodeSelector;
  Mode mode = Mode::Observe;
  RemediationPolicy remediation;
  IntakePolicy intake;
  IdleCheckPolicy idleChecks;
  PowerPolicy power;
  std::vector<FaultOverride> faults;
  std::optional<Inventory> expect;
  /// Each problem names its field. A policy with any problem allows no action.
  std::vector<std::string> problems;
  /// Farrier does not know these fields. The API server lets none of them into a spec.
  std::vector<std::string> unknownFields;
  FleetPolicyStatus status;
  /// These are likely mistakes that leave the policy valid. The controller fills them in.
  std::vector<std::string> warnings;
  /// The field jobs.stallAfter. With 0, no stall is reported.
  Duration stallAfter = kStallAfter;

  /// Returns why the policy allows no action under a section, or an empty string if it allows
  /// action.
  [[nodiscard]] std::string whyForbids(std::string_view section, bool enabled) const;
  /// Returns the same for the section `remediation`.
  [[nodiscard]] std::string whyForbidden() const {
    return whyForbids("remediation", remediation.enable);
  }
};

/// Reads only the spec, and so declares its fields.
FleetPolicy readFleetPolicy(const Field& spec);

template <>
FleetPolicy fromJson<FleetPolicy>(JsonView json);

}  // namespace farrier
