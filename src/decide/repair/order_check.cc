#include "decide/repair/order_check.h"

#include "base/text.h"
#include "decide/policies.h"
#include "decide/repair/steps.h"

namespace farrier::decide {

std::string objectionTo(const Order& order, const OrderFacts& facts, Time now) {
  if (order.action != OrderAction::Reboot) return "this agent does not know the order's action";
  if (!facts.record || !contains(facts.record->spec.orders, order))
    return "the order was withdrawn";
  if (now >= order.expiresAt) return "the order has expired by this node's clock";
  if (order.bootId.empty() || order.bootId != facts.ownBootId)
    return "the order is for another boot";
  if (!facts.node || facts.node->meta.uid != order.nodeUid) return "the order is for another Node";
  if (!facts.node->isTainted()) return "the node is no longer tainted";

  const auto isTrue = [&](const std::string& type) { return facts.node->isTrue(type); };
  if (!order.conditions.empty() && std::ranges::none_of(order.conditions, isTrue)) {
    return "the condition is no longer True";
  }
  Snapshot snapshot{.ownNamespace = order.ownNamespace};
  for (const Pod& pod : facts.pods) snapshot.pods.push_back(&pod);
  if (const auto left = steps::podsToDrain(snapshot); !left.empty()) {
    return fmt::format("pod {} has not been drained", left.front()->meta.key());
  }
  const FleetPolicy* policy = policyFor(*facts.node, facts.policies);
  if (policy == nullptr) return "no policy selects the node any longer";
  if (policy->mode == Mode::Approve && !order.approved) return "its policy now needs approval";
  return policy->restraint();
}

}  // namespace farrier::decide
