#pragma once

#include <optional>
#include <variant>

#include "decide/snapshot.h"

namespace farrier::decide {

/// Set the Node's taints, and Farrier's label and annotation on it. Empty text removes them.
struct MarkNode {
  Meta node;
  std::vector<Taint> taints;
  std::string taintedFor;
  std::string phaseLabel;
};

/// Set Farrier's condition on the Node, or remove it.
struct SetCondition {
  Meta node;
  std::optional<NodeCondition> condition;
};

template <class T>
struct Create {
  T object;
};

template <class T>
struct WriteStatus {
  T object;
};

template <class T>
struct Delete {
  Meta meta;
};

struct WriteOrders {
  Meta record;
  std::vector<Order> orders;
};

struct Evict {
  std::vector<Meta> pods;
};

struct StartTestPod {
  GpuTest test;
  GpuResources gpus;
};

using Effect =
    std::variant<MarkNode, SetCondition, WriteOrders, Evict, StartTestPod, Create<GpuNode>,
                 Create<Remediation>, Create<GpuTest>, WriteStatus<GpuNode>,
                 WriteStatus<Remediation>, WriteStatus<GpuTest>, Delete<GpuNode>,
                 Delete<NodeReport>, Delete<Remediation>, Delete<GpuTest>, Delete<Pod>>;

/// An Event about the node, for once the effect has succeeded.
struct Notice {
  bool warning = false;
  std::string reason;
  std::string note;
};

/// At most one write. The next is decided from what that one stored, so a crash between any two is
/// no different from running on.
struct Decision {
  std::optional<Effect> effect;
  std::optional<Notice> notice;
  /// When to decide again even if nothing changes.
  std::optional<Time> wakeAt;
  /// A stale cache must not cause this one: read the node's objects afresh, and decide again.
  bool needsConfirmation = false;

  void wakeBy(std::optional<Time> time) {
    if (time && (!wakeAt || *time < *wakeAt)) wakeAt = time;
  }
};

inline Decision onceConfirmed(Decision decision) {
  decision.needsConfirmation = true;
  return decision;
}

}  // namespace farrier::decide
