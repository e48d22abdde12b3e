#include "decide/lifecycle/marks.h"

#include <functional>

#include "base/result.h"
#include "decide/repair/limits.h"
#include "decide/repair/repair.h"

namespace farrier::decide {
namespace {

MarkNode marksOf(const Node& node) {
  return {node.meta, node.taints, node.taintedFor, std::string(node.phaseLabel())};
}

MarkNode tainted(const Node& node, std::string remediation, NodePhase phase) {
  MarkNode marks{node.meta, node.taints, std::move(remediation), std::string(nameOf(phase))};
  marks.taints.push_back({.key = std::string(kTaintKey), .effect = "NoSchedule"});
  return marks;
}

/// False while the record has yet to take in how the last incident ended, which may dismiss the
/// very causes at hand.
bool mayBeginIncident(const Situation& situation) {
  if (const Remediation* open = situation.openRemediation()) return !open->status.isPastTaint();
  const std::int64_t settled =
      situation.record == nullptr ? 0 : situation.record->status.settledIncidents;
  return currentRemediation(situation).spec.incident == settled + 1;
}

/// The record follows the taint by a write or two, and the label must not flicker meanwhile.
NodePhase phaseToShow(const Node& node, NodePhase recorded) {
  if (recorded == NodePhase::Quarantined) return recorded;
  if (!node.isTainted()) return NodePhase::InService;
  return node.taintedFor.empty() ? recorded : NodePhase::Repairing;
}

}  // namespace

Decision taintAtOnce(const Situation& situation) {
  const Node* node = situation.node;
  if (node == nullptr || node->isTainted() || !situation.restraint.empty()) return {};
  if (situation.isQuarantined()) {
    const GpuNodeStatus& status = situation.record->status;
    if (situation.taintWasLifted(status.quarantinedUid)) return {};
    return {
        .effect = tainted(*node, status.remediation, NodePhase::Quarantined),
        .notice = Notice{true, "Quarantined",
                         "The node registered again and is still quarantined. " + status.reason}};
  }
  if (situation.causes.empty() || situation.taintWasLifted("") || !mayBeginIncident(situation) ||
      !limitOnTaint(situation).empty()) {
    return {};
  }
  const Cause& first = situation.causes.front();
  return {.effect = tainted(*node, currentRemediation(situation).meta.name, NodePhase::Repairing),
          .notice = Notice{
              true, "GpuFault",
              fmt::format("Tainted for {}. {}", summarise(situation.causes), first.message)}};
}

Decision keepMarks(const Situation& situation) {
  const Node* node = situation.node;
  if (node == nullptr) return {};
  MarkNode marks = marksOf(*node);
  const NodePhase phase = situation.record->status.phase;
  const bool overrideIsRecorded =
      situation.openRemediation() == nullptr && phase == NodePhase::InService;
  if (!node->isTainted() && overrideIsRecorded) marks.taintedFor.clear();

  const bool mayLabel = situation.restraint.empty() || !marks.taintedFor.empty();
  marks.phaseLabel = mayLabel ? nameOf(phaseToShow(*node, phase)) : "";
  if (marks.taintedFor == node->taintedFor && marks.phaseLabel == node->phaseLabel()) return {};
  return {.effect = std::move(marks)};
}

MarkNode untainted(const Situation& situation) {
  MarkNode marks = marksOf(*situation.node);
  std::erase_if(marks.taints, std::mem_fn(&Taint::isFarriers));
  marks.taintedFor.clear();
  marks.phaseLabel = nameOf(NodePhase::InService);
  return marks;
}

}  // namespace farrier::decide
