#include "decide/lifecycle/stand_in.h"

#include "base/text.h"
#include "decide/daemons.h"
#include "decide/lifecycle/marks.h"

namespace farrier::decide {
namespace {

/// This value distinguishes Farrier's stand-in from the same taint set by AMD's operator or by a
/// Workflow.
constexpr const char* kAmdTaintValue = "farrier";
/// NVIDIA's upgrade controller sets this on a node that it finds cordoned, and then leaves it so.
constexpr const char* kWasCordonedAnnotation =
    "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable";

/// Slinky gives this as the reason of the drain that follows a cordon.
constexpr const char* kSlinkyReasonAnnotation = "nodeset.slinky.slurm.net/node-cordon-reason";

bool isOwn(const Taint& taint, const OwnMarks& own) {
  return taint.effect == "NoSchedule" && isFarriersTaint(taint.key, own);
}

// A taint that Farrier set may be changed to PreferNoSchedule under any policy, because the labels
// that a policy selects on often come from the DaemonSets that are missing.
bool mayNarrow(const Situation& at, const Node& node, const Taint& taint) {
  if (taint.key == kIntakeTaintKey)
    return at.openIntake() != nullptr || whyIntakeIsForbidden(at).empty();
  return taint.key != kTaintKey || contains(node.own.taints, taint.key) || at.whyForbidden.empty();
}

bool isClosedByFarrier(const Situation& at, const Node& node) {
  bool closed = false;
  for (const Taint& taint : node.taints) {
    if (!isOwn(taint, node.own)) continue;
    if (!mayNarrow(at, node, taint)) return false;
    closed = true;
  }
  return closed;
}

const DaemonSet* missingDaemon(const Situation& at, const Node& node) {
  for (const DaemonSet* daemon : daemonsOf(at, node)) {
    if (!daemon->isWorkload && ownTaintAgainst(*daemon, node) != nullptr &&
        otherTaintAgainst(*daemon, node) == nullptr && podOf(at, *daemon) == nullptr)
      return daemon;
  }
  return nullptr;
}

// NVIDIA's upgrade controller stops, for every node, while one has a driver pod that its taints
// would not let in.
bool holdsUpUpgrade(const Situation& at, const Node& node) {
  if (node.label(kUpgradeStateLabel).empty()) return false;
  return node.isInNvidiasUpgrade() ||
         std::ranges::any_of(daemonsOf(at, node), [&](const DaemonSet* daemon) {
           return daemon->isUpgradingDriver && ownTaintAgainst(*daemon, node) != nullptr;
         });
}

// AMD's Workflows remove AMD's taint, and a taint that may be removed at any moment cannot be a
// stand-in.
StandIn standInForKmm(const Situation& at, const Node& node) {
  const Remediation* open = at.openRemediation();
  const bool byWorkflow = open != nullptr && open->status.step == Step::Workflow;
  return byWorkflow || node.hasTaint(kAmdTaintKey) ? StandIn::None : StandIn::AmdTaint;
}

/// `node` is as the write would leave it with no stand-in.
StandIn standInFor(const Situation& at, const Node& node) {
  if (!isClosedByFarrier(at, node)) return StandIn::None;
  if (hasKmmDriver(at)) return standInForKmm(at, node);
  if (!whyPausedByPerson(at.gpuNode, at.fleet).empty()) return StandIn::None;
  // The daemons that were stopped for a reset must stay off until it has ended.
  const Remediation* open = at.openRemediation();
  if (open != nullptr && open->status.step == Step::Reset && !open->status.isSuspended())
    return StandIn::None;
  if (missingDaemon(at, node) == nullptr && !holdsUpUpgrade(at, node)) return StandIn::None;
  if (!node.cordoned) return StandIn::Cordon;
  // NVIDIA's driver manager tries only once to lift its own cordon, and must not be refused.
  const bool isDriverManagers =
      node.hasGpuClientsPaused() && !node.isInDriverUpgrade() && !at.node->keepsCordon;
  return isDriverManagers ? StandIn::None : StandIn::ExistingCordon;
}

/// `node` has no stand-in.
std::string reasonForSlurm(const Situation& at, const Node& node) {
  if ((node.taintedFor.empty() && !node.hasTaint(kIntakeTaintKey)) || !isClosedByFarrier(at, node))
    return "";
  std::string why = node.isTainted() ? "a repair" : "intake";
  if (at.offer) why = at.offer->work.title;
  if (at.isFaulty()) why = summarise(at.everyCause());
  // Soperator replaces a node whose reason has certain words in square brackets.
  std::erase(why, '[');
  return "farrier: " + shorten(printable(why), 200);
}

// Slinky ignores a taint, and drains its Slurm node only for a cordon. But a cordon makes KMM
// unload AMD's driver, under the jobs that still run.
bool needsCordonForSlurm(const Situation& at, const Node& node) {
  const auto isSlinkys = [](const Pod* pod) {
    return pod->slurmd && pod->slurmd->by == SlurmOperator::Slinky && !pod->isFinished();
  };
  return std::ranges::any_of(at.pods, isSlinkys) && !reasonForSlurm(at, node).empty() &&
         !hasKmmDriver(at);
}

bool isPersonsCordon(const Situation& at, const Node& node) {
  const bool mayBeVendors = node.hasGpuClientsPaused() || node.isInDriverUpgrade();
  return node.cordoned && isClosedByFarrier(at, node) && (at.node->keepsCordon || !mayBeVendors);
}

std::optional<Notice> noticeOf(const Situation& at, const MarkNode& marks) {
  if (at.node->hasLostStandIn())
    return Notice{true, "ClosedAgain",
                  "Someone removed the cordon or taint that kept jobs off the node. Farrier has "
                  "closed the node to jobs again."};
  const DaemonSet* missing = missingDaemon(at, *at.node);
  if (marks.cordon != true || missing == nullptr) return std::nullopt;
  return Notice{false, "LettingDaemonSetsIn",
                fmt::format("DaemonSet {} does not tolerate Farrier's taint. A cordon keeps jobs "
                            "off until its pod is on the node.",
                            missing->meta.key())};
}

}  // namespace

MarkNode withoutStandIn(const Node& node, MarkNode marks) {
  std::vector<Taint> taints;
  for (Taint taint : marks.taints) {
    if (node.standIn == StandIn::AmdTaint && taint.key == kAmdTaintKey &&
        taint.value == kAmdTaintValue)
      continue;
    if (node.keepsJobsOff(taint)) taint.effect = "NoSchedule";
    // A kubelet or a person may have added the usual form meanwhile.
    const bool isTwice = std::ranges::any_of(taints, [&](const Taint& other) {
      return other.key == taint.key && other.effect == taint.effect;
    });
    if (!isTwice) taints.push_back(std::move(taint));
  }
  marks.taints = std::move(taints);
  if (node.cordoned && !node.isCordonedByOthers()) {
    marks.cordon = false;
    marks.annotations[kWasCordonedAnnotation] = std::nullopt;
    marks.annotations[kSlinkyReasonAnnotation] = std::nullopt;
  }
  return marks;
}

std::string reasonToDrainInSlurm(const Situation& at) {
  Node strict = *at.node;
  withoutStandIn(strict, marksOf(strict)).applyTo(strict);
  return reasonForSlurm(at, strict);
}

MarkNode withStandIn(const Situation& at, MarkNode marks) {
  marks = withoutStandIn(*at.node, std::move(marks));
  Node strict = *at.node;
  marks.applyTo(strict);
  marks.standIn = standInFor(at, strict);
  marks.keepsCordon = isPersonsCordon(at, strict);
  for (Taint& taint : marks.taints) {
    if (marks.standIn != StandIn::None && isOwn(taint, marks.own))
      taint.effect = "PreferNoSchedule";
  }
  if (needsCordonForSlurm(at, strict)) {
    marks.standIn = strict.cordoned ? StandIn::ExistingCordon : StandIn::Cordon;
    if (!strict.cordoned) marks.annotations[kSlinkyReasonAnnotation] = reasonForSlurm(at, strict);
  }
  if (marks.standIn == StandIn::None) return marks;
  if (marks.standIn == StandIn::AmdTaint) {
    marks.taints.push_back({std::string(kAmdTaintKey), kAmdTaintValue, "NoSchedule"});
  } else {
    marks.cordon = at.node->cordoned ? std::nullopt : std::optional(true);
  }
  return marks;
}

Decision reconcileStandIn(const Situation& situation) {
  const Node* node = situation.node;
  if (node == nullptr) return {};
  const bool hasLeftover =
      node->standIn != StandIn::None || (node->keepsCordon && !node->phaseLabel().empty());
  if (!hasLeftover && !isClosedByFarrier(situation, *node)) return {};
  const MarkNode marks = withStandIn(situation, marksOf(*node));
  const bool same = std::ranges::is_permutation(marks.taints, node->taints) && !marks.cordon &&
                    marks.standIn == node->standIn && marks.keepsCordon == node->keepsCordon;
  if (same) return {};
  return {.effect = marksOf(*node), .notice = noticeOf(situation, marks)};
}

}  // namespace farrier::decide
