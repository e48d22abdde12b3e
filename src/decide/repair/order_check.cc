#include "decide/repair/order_check.h"

#include "base/text.h"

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
  if (!facts.policy || !facts.policy->nodeSelector.matches(facts.node->labels)) {
    return fmt::format("policy {} no longer selects the node", order.policy);
  }
  if (facts.policy->mode == Mode::Approve && !order.approved)
    return "its policy now needs approval";
  return facts.policy->restraint();
}

}  // namespace farrier::decide
