#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/fault.h"
#include "model/idle_check.h"
#include "model/intake.h"
#include "model/outage.h"
#include "model/planned_work.h"
#include "model/platform.h"
#include "model/power.h"
#include "model/reason.h"

namespace farrier {

/// Mirrors `spec.fenced` on a GpuNode, for the chart's admission policy to select on.
inline constexpr std::string_view kFencedLabel = "farrier.dev/fenced";
/// API servers get this long to learn of a fence, before Farrier's last check for pods.
inline constexpr Duration kFenceDelay = 1s;
/// The `attention` of a node with a value from a later release.
inline constexpr std::string_view kNotUnderstood = "NotUnderstood";

enum class OrderAction : std::uint8_t { Unknown, Reboot, ResetGpu };
constexpr auto enumNames(OrderAction /*tag*/) {
  return std::array{"Unknown", "Reboot", "ResetGpu"};
}

/// Something for an agent to do, at most once for each id.
struct Order {
  std::string id;
  OrderAction action = OrderAction::Unknown;
  std::string remediation;
  std::string nodeUid;
  std::string bootId;
  std::string ownNamespace;
  bool approved = false;
  std::vector<std::string> conditions;
  std::vector<std::string> gpus;
  Time expiresAt;

  bool operator==(const Order&) const = default;
};

enum class NodePhase : std::uint8_t { InService, Repairing, Quarantined, Staging, BurnIn, Rma };
constexpr auto enumNames(NodePhase /*tag*/) {
  return std::array{"InService", "Repairing", "Quarantined", "Staging", "BurnIn", "RMA"};
}

/// A person's instruction that Farrier must change nothing: a hold of one node, or a pause.
struct Hold {
  std::string reason;

  bool operator==(const Hold&) const = default;
};

/// A hold that the controller has seen, for the node's timeline.
struct HoldPeriod {
  Time from;
  std::optional<Time> until;
  std::string reason;

  bool operator==(const HoldPeriod&) const = default;
};

/// The stored names of the remedies. `decide/repair/remedies/` has their order and their behavior.
enum class RemedyKind : std::uint8_t { None, Reset, Reboot, PowerCycle, Replace };
constexpr auto enumNames(RemedyKind /*tag*/) {
  return std::array{"None", "Reset", "Reboot", "PowerCycle", "Replace"};
}

/// What a node's history keeps of a repair, after its Remediation has expired.
struct PastRepair {
  std::string remediation;
  Time endedAt;
  std::string outcome;
  std::vector<std::string> causes;
  std::vector<std::string> serials;
  RemedyKind rung = RemedyKind::None;
  bool counts = false;
  std::string node;

  [[nodiscard]] bool wasPlanned() const {
    return causes.size() == 1 && causes.front() == Outage::kMaintenance;
  }
  bool operator==(const PastRepair&) const = default;
};

/// A job that was on the node when a GPU hung.
struct Hang {
  std::string job;
  Time time;
  bool blamed = false;

  bool operator==(const Hang&) const = default;
};

/// The Node and the GPUs that were put in quarantine.
struct Hardware {
  std::string nodeUid;
  std::map<std::string, std::string> serials;

  bool operator==(const Hardware&) const = default;
};

struct DriverUpgrade {
  Time since;
  std::optional<Time> endedAt;

  bool operator==(const DriverUpgrade&) const = default;
};

/// A person's request about intake or RMA. Each request has a higher number than the one before.
struct NodeRequest {
  std::int64_t number = 0;
  IntakeAction action = IntakeAction::Unknown;
  std::string partner;

  bool operator==(const NodeRequest&) const = default;
};

struct GpuNodeSpec {
  std::vector<Order> orders;
  std::optional<Hold> hold;
  std::string release;
  std::string retry;
  std::optional<NodeRequest> request;
  std::optional<BurnIn> acceptedBurnIn;
  std::optional<PowerOrder> power;
  bool fenced = false;

  bool operator==(const GpuNodeSpec&) const = default;
};

struct GpuNodeStatus {
  NodePhase phase = NodePhase::InService;
  Reason reason;
  std::string policy;
  std::vector<FaultOverride> faultOverrides;
  std::int64_t gpus = 0;
  std::string remediation;
  std::int64_t incidents = 0;
  std::int64_t settledIncidents = 0;
  std::string quarantinedUid;
  std::vector<std::string> dismissed;
  std::vector<std::string> excused;
  std::vector<Hang> hangs;
  std::vector<PastRepair> history;
  std::vector<Outage> outages;
  std::optional<Hardware> quarantinedHardware;
  std::optional<DriverUpgrade> driverUpgrade;
  std::string attention;
  std::optional<Time> releasedAt;
  std::optional<Time> nodeDeletedAt;

  std::optional<Intake> intake;
  std::optional<IdleCheck> idleCheck;
  std::int64_t answered = 0;
  std::string servedUid;
  std::optional<Time> rmaSince;
  std::map<std::string, std::string> serials;
  std::string recorded;
  std::vector<std::string> recordedTests;
  std::optional<PowerTwin> power;
  std::optional<Time> dismissedAt;
  std::optional<Time> disruptedSince;
  bool endsWithFault = false;
  /// This text calls a person about a value from a later release. It is shown before `reason`.
  std::string notUnderstood;
  std::vector<std::string> drift;
  std::optional<Time> notReadySince;
  bool cordoned = false;
  std::vector<HoldPeriod> holds;
  std::optional<Time> retestedAt;
  std::optional<Time> downAloneSince;
  std::string deadInBoot;
  std::map<std::string, Time> signalsSince;
  std::vector<WorkRecord> work;
  bool inMaintenance = false;
  bool disposable = false;
  std::vector<Replacement> replacements;
  std::string replaces;
  std::vector<std::string> returnedGpus;
  std::map<std::string, double> testSpeeds;

  /// The replacement that the node's latest repair ordered; null if it ordered none.
  [[nodiscard]] const Replacement* latestReplacement() const {
    const bool isLatest = !replacements.empty() && replacements.back().remediation == remediation;
    return isLatest ? &replacements.back() : nullptr;
  }
  /// A platform has removed the node, so there is nothing left for a person to do.
  [[nodiscard]] bool isDisposedOf() const { return nodeDeletedAt && disposable; }

  /// The node has no GPU, and its GpuNode exists only to manage its power.
  [[nodiscard]] bool isPowerOnly() const { return power && reason.text.empty(); }

  /// Returns null unless the node is in intake.
  [[nodiscard]] const Intake* openIntake() const {
    return intake && intake->isOpen() ? &*intake : nullptr;
  }
  /// A repair has quarantined the node. Intake quarantines nodes separately, with its own taint.
  [[nodiscard]] bool isQuarantined() const {
    return (phase == NodePhase::Quarantined || phase == NodePhase::Rma) && openIntake() == nullptr;
  }

  bool operator==(const GpuNodeStatus&) const = default;
};

/// The state that the controller keeps for one node. It outlives the Node.
struct GpuNode {
  static constexpr Resource kResource{kApiVersion, "GpuNode", "gpunodes"};

  Meta meta;
  GpuNodeSpec spec;
  GpuNodeStatus status;
  /// If a field has a value that this release does not know, this names the field and the value.
  std::string unknown;
  /// Under Slurm, a hold is a drain, and so also keeps jobs off the node.
  bool isUnderSlurm = false;
};

}  // namespace farrier
