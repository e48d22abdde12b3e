#pragma once

#include "model/fleet_policy.h"
#include "model/gpu_node.h"
#include "model/node.h"
#include "model/pod.h"

namespace farrier::decide {

/// What an agent reads, past every cache, just before it carries out an order.
struct OrderFacts {
  std::string ownBootId;
  std::optional<GpuNode> record;
  std::optional<Node> node;
  std::map<std::string, FleetPolicy> policies;
  std::vector<Pod> pods;
};

/// Why the order must not be carried out now; empty if it may. The controller checked all of this
/// too, but may have been down ever since.
std::string objectionTo(const Order& order, const OrderFacts& facts, Time now);

}  // namespace farrier::decide
