#include "decide/policies.h"

#include "base/text.h"

namespace farrier::decide {

const FleetPolicy* policyFor(const Node& node, const std::map<std::string, FleetPolicy>& policies) {
  const FleetPolicy* winner = nullptr;
  for (const auto& [name, policy] : policies) {
    const bool outranks = winner == nullptr || policy.priority > winner->priority;
    if (outranks && policy.nodeSelector.matches(node.labels)) winner = &policy;
  }
  return winner;
}

FleetPolicyStatus statusOf(const FleetPolicy& policy, Time now) {
  constexpr std::size_t kMaxMessageBytes = 2000;
  const bool valid = policy.problems.empty();
  const auto& unknown = policy.unknownFields;
  const auto ignored = unknown.empty() ? "" : "Ignored: " + join(unknown);
  PolicyCondition condition{
      .type = "Valid",
      .status = valid ? "True" : "False",
      .reason = valid ? "Accepted" : "Invalid",
      .message =
          shorten(printable(valid ? ignored : join(policy.problems, "; ")), kMaxMessageBytes),
      .observedGeneration = policy.meta.generation,
      .lastTransitionTime = now};
  for (const PolicyCondition& known : policy.status.conditions) {
    if (known.type == condition.type && known.status == condition.status) {
      condition.lastTransitionTime = known.lastTransitionTime;
    }
  }
  return {{condition}};
}

}  // namespace farrier::decide
