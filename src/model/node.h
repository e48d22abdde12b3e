#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/meta.h"

namespace farrier {

inline constexpr std::string_view kTaintKey = "farrier.dev/unhealthy";
inline constexpr std::string_view kPhaseLabel = "farrier.dev/phase";
/// Mirrors the agent's faults for other tools to see.
inline constexpr std::string_view kFaultCondition = "FarrierHardwareFault";
/// Written in the same patch as the taint, to tell Farrier's own from one that a person set.
inline constexpr std::string_view kTaintOwnerAnnotation = "farrier.dev/tainted-for";

/// A sentence with the command that ends a repair or a quarantine.
std::string howToRelease(std::string_view nodeName);

using Labels = std::map<std::string, std::string, std::less<>>;
/// Units of each GPU resource, such as nvidia.com/gpu.
using GpuResources = std::map<std::string, std::int64_t>;

bool isGpuResource(std::string_view name);

/// A whole, non-negative Kubernetes quantity as the API server writes it, such as "8" or "1k".
std::optional<std::int64_t> parseCount(std::string_view quantity);

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
  std::string timeAdded;

  [[nodiscard]] bool isFarriers() const { return key == kTaintKey && effect == "NoSchedule"; }
  bool operator==(const Taint&) const = default;
};

inline constexpr std::size_t kMaxConditionBytes = 512;

struct NodeCondition {
  std::string type;
  /// True, False or Unknown.
  std::string status;
  /// Kept only while the status is True, or the condition is Farrier's.
  std::string message;
  Time since;
  std::string reason;
};

/// The parts of a Node that Farrier reads.
struct Node {
  static constexpr Resource kResource{"v1", "Node", "nodes"};

  Meta meta;
  Labels labels;
  std::vector<Taint> taints;
  /// The Remediation that Farrier tainted the node for.
  std::string taintedFor;
  std::string bootId;
  std::vector<NodeCondition> conditions;
  GpuResources capacity;
  GpuResources allocatable;

  [[nodiscard]] bool isTainted() const;
  [[nodiscard]] bool isReady() const { return isTrue("Ready"); }
  [[nodiscard]] bool isTrue(std::string_view conditionType) const;
  [[nodiscard]] const NodeCondition* condition(std::string_view type) const;
  [[nodiscard]] std::string_view phaseLabel() const;
  /// By a GPU resource, or a label of a vendor's discovery tools.
  [[nodiscard]] bool advertisesGpus() const;
};

template <>
Node fromJson<Node>(JsonView json);

}  // namespace farrier
