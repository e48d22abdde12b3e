#include "decide/lifecycle/condition.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

NodeCondition conditionFor(const Situation& at) {
  NodeCondition condition{.type = std::string(kFaultCondition),
                          .status = "False",
                          .since = at.now,
                          .reason = "NoFault"};
  auto faults = at.causes;
  std::erase_if(faults, [](const Cause& cause) { return !cause.condition.empty(); });
  if (!faults.empty()) {
    condition.status = "True";
    condition.reason = faults.front().code;
    for (const Cause& fault : faults)
      condition.message += fmt::format("{}: {} ", fault.title, fault.message);
  } else if (!at.doubt.empty() || !at.report->status.unreadable.empty()) {
    condition.status = "Unknown";
    condition.reason = "HealthUnknown";
    condition.message = at.doubt.empty()
                            ? "its agent cannot read " + at.report->status.unreadable.front()
                            : at.doubt;
  }
  condition.message = shorten(printable(trim(condition.message)), kMaxConditionBytes);
  return condition;
}

}  // namespace

Decision mirrorFaults(const Situation& situation) {
  const Node* node = situation.node;
  if (node == nullptr) return {};
  const NodeCondition* shown = node->condition(kFaultCondition);
  const FleetPolicy* policy = situation.policy;
  if (policy == nullptr || policy->mode == Mode::Observe || !policy->problems.empty()) {
    return shown == nullptr ? Decision{} : Decision{.effect = SetCondition{node->meta}};
  }
  NodeCondition wanted = conditionFor(situation);
  if (shown != nullptr && shown->status == wanted.status) {
    if (shown->reason == wanted.reason && shown->message == wanted.message) return {};
    wanted.since = shown->since;
  }
  return {.effect = SetCondition{node->meta, std::move(wanted)}};
}

}  // namespace farrier::decide
