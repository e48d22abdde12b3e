#include "base/text.h"
#include "decide/repair/steps.h"

namespace farrier::decide::steps {
namespace {

/// Short, so that an order cannot be obeyed long after the checks that allowed it. It is renewed,
/// after the same checks, until the step's deadline.
constexpr Duration kOrderLifetime = 2min;

std::int64_t recentReboots(const Situation& at) {
  return std::ranges::count_if(at.record->status.reboots,
                               [&](Time time) { return at.now - time < at.rules().rebootWindow; });
}

Order orderFor(const Progress& repair) {
  const Situation& at = repair.at;
  Order order{
      .id = repair.remediation.rebootOrderId(),
      .action = OrderAction::Reboot,
      .nodeUid = at.node->meta.uid,
      .bootId = repair.status.rebootFrom,
      .ownNamespace = at.ownNamespace,
      .approved = repair.remediation.spec.approved,
      .expiresAt = std::min(at.now + kOrderLifetime, repair.status.deadline.value_or(at.now))};
  if (areAllConditions(at.causes)) {
    for (const Cause& cause : at.causes) order.conditions.push_back(cause.condition);
  }
  return order;
}

bool stillStands(const Order& stored, Order wanted, Time now) {
  wanted.expiresAt = stored.expiresAt;
  return stored == wanted && now < stored.expiresAt;
}

Decision waitForAgent(Progress& repair) {
  const OrderResult* refusal = repair.rebootResult();
  return repair.wait(refusal == nullptr
                         ? "for the node's agent to carry out the reboot order"
                         : "for the node's agent, which refused to reboot: " + refusal->message,
                     "Check that farrier-agent runs on the node, or reboot it yourself.");
}

Decision keepOrder(Progress& repair) {
  const Situation& at = repair.at;
  Decision decision = waitForAgent(repair);
  if (decision.effect) return decision;
  const auto& orders = at.record->spec.orders;
  const Order wanted = orderFor(repair);
  if (orders.size() != 1 || !stillStands(orders.front(), wanted, at.now)) {
    return onceConfirmed({.effect = WriteOrders{at.record->meta, {wanted}}});
  }
  decision.wakeBy(orders.front().expiresAt);
  return decision;
}

}  // namespace

Decision treat(Progress& repair) {
  const Situation& at = repair.at;
  const Cause gravest = std::ranges::max(at.causes, {}, &Cause::action);
  if (gravest.action == Action::Inspect) {
    return repair.fail(fmt::format("The node is drained, but no reboot mends {}.", gravest.title),
                       gravest.advice.empty() ? "Have its hardware inspected." : gravest.advice);
  }
  const bool skipReboot = std::ranges::all_of(at.causes, [&](const Cause& cause) {
    return at.mappingOf(cause) != nullptr && at.mappingOf(cause)->skipRebootStep;
  });
  if (skipReboot) {
    repair.status.treated = true;
    return repair.enter(Step::Ready, "The node is drained, and the policy skips the reboot.");
  }
  if (recentReboots(at) >= at.rules().maxRebootsPerWindow) {
    return repair.fail(
        fmt::format("The node has {} after {} within {}.", gravest.title,
                    counted(recentReboots(at), "reboot"), formatDuration(at.rules().rebootWindow)),
        "Another is unlikely to help; have its hardware inspected.");
  }
  if (at.node->bootId.empty()) {
    return repair.wait("for the kubelet to report a boot id, without which no reboot can be proved",
                       "Check the node's kubelet.");
  }
  repair.status.rebootFrom = at.node->bootId;
  return repair.enter(Step::Reboot, "The node is drained. Ordering a reboot.");
}

Decision reboot(Progress& repair) {
  const Situation& at = repair.at;
  if (const OrderResult* result = repair.rebootResult();
      result != nullptr && result->outcome == OrderOutcome::Failed) {
    return repair.fail(fmt::format("The agent could not reboot the node: {}.", result->message),
                       "Reboot it yourself, and check the agent's --reboot-command.");
  }
  if (repair.rebootStarted()) {
    return repair.wait("for the node to come back from its reboot with a new boot id",
                       "Look at its console, and power-cycle it if it hangs.");
  }
  // The slot is kept in each case: the agent may have begun before it sees the order go.
  if (at.causes.empty())
    return repair.enter(Step::Ready, "The fault no longer shows, so the order is withdrawn.");
  if (!podsToDrain(at).empty())
    return repair.enter(Step::Drain, "A pod has arrived on the node, so the order is withdrawn.");
  return keepOrder(repair);
}

}  // namespace farrier::decide::steps
