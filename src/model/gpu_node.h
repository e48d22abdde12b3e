#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/enum.h"
#include "model/fault.h"
#include "model/meta.h"

namespace farrier {

enum class OrderAction : std::uint8_t { Unknown, Reboot };
constexpr auto enumNames(OrderAction /*tag*/) {
  return std::array{"Unknown", "Reboot"};
}

/// Something for an agent to do, at most once for each id.
struct Order {
  std::string id;
  OrderAction action = OrderAction::Unknown;
  std::string nodeUid;
  std::string bootId;
  /// Where Farrier's own pods are, which a drain leaves.
  std::string ownNamespace;
  /// Whether a person approved, which the policy may require.
  bool approved = false;
  /// Set where only node conditions call for the order. One of them must still be True.
  std::vector<std::string> conditions;
  Time expiresAt;

  bool operator==(const Order&) const = default;
};

enum class NodePhase : std::uint8_t { InService, Repairing, Quarantined };
constexpr auto enumNames(NodePhase /*tag*/) {
  return std::array{"InService", "Repairing", "Quarantined"};
}

struct GpuNodeSpec {
  std::vector<Order> orders;

  bool operator==(const GpuNodeSpec&) const = default;
};

struct GpuNodeStatus {
  NodePhase phase = NodePhase::InService;
  std::string reason;
  std::string policy;
  /// The policy's, for the agent's metrics and for `farrier explain`.
  std::vector<FaultOverride> faultOverrides;
  /// The most GPUs that the node has reported, all of which must pass a test.
  std::int64_t gpus = 0;
  /// The latest Remediation, and its number.
  std::string remediation;
  std::int64_t incidents = 0;
  /// The latest incident whose end is reflected here.
  std::int64_t settledIncidents = 0;
  /// The Node that was tainted for a quarantine. Another of the same name has yet to be.
  std::string quarantinedUid;
  /// Ids of the faults and conditions that a person overrode.
  std::vector<std::string> dismissed;
  std::vector<Time> reboots;
  /// When a person last ended a quarantine.
  std::optional<Time> releasedAt;
  std::optional<Time> nodeDeletedAt;

  bool operator==(const GpuNodeStatus&) const = default;
};

/// The controller's record of one node. It outlives the Node.
struct GpuNode {
  static constexpr Resource kResource{kApiVersion, "GpuNode", "gpunodes"};

  Meta meta;
  GpuNodeSpec spec;
  GpuNodeStatus status;
};

}  // namespace farrier
