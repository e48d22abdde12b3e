#include "cli/control.h"

#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/cluster.h"
#include "decide/commands.h"
#include "view/attention.h"

namespace farrier::cli {
namespace {

/// Fails if the node's objects have a value that the controller does not understand, because the
/// controller then ignores every command for that node.
Result<GpuNode> findControllableGpuNode(kube::Connection& cluster, const std::string& node) {
  auto gpuNode = findGpuNode(cluster, node);
  if (!gpuNode || gpuNode->status.attention != kNotUnderstood) return gpuNode;
  return fail("{} cannot accept commands now. {}", node, gpuNode->status.notUnderstood);
}

// This lists the Remediations, because the GpuNode's pointer to a new one is written a moment late.
Result<Remediation> findOpenRepair(kube::Connection& cluster, const std::string& node,
                                   std::string_view verb) {
  const auto gpuNode = findControllableGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  const auto incidents = listOfNode<Remediation>(cluster, node);
  if (!incidents) return std::unexpected(incidents.error());
  for (const Remediation& incident : *incidents) {
    if (!incident.unknown.empty())
      return fail("Remediation {} was written by a later release of Farrier: {}",
                  incident.meta.name, incident.unknown);
  }
  for (const Remediation& incident : *incidents) {
    if (incident.status.isOpen()) return incident;
  }
  return fail("{} has no repair to {}. It is {}: {}", node, verb, nameOf(gpuNode->status.phase),
              gpuNode->status.reason.text);
}

Result<std::string> send(kube::Connection& cluster, kube::Request request, std::string outcome) {
  const auto reply = cluster.call(std::move(request));
  if (!reply) return fail("{}", reply.error().message);
  return outcome;
}

// The patch tests the uid, because the controller changes the resourceVersion as it reports
// progress.
kube::Request setOnRepair(const Remediation& repair, const std::string& field, const Json& value) {
  const Json operations{{{"op", "test"}, {"path", "/metadata/uid"}, {"value", repair.meta.uid}},
                        {{"op", "add"}, {"path", "/spec/" + field}, {"value", value}}};
  return kube::jsonPatch(Remediation::kResource, repair.meta, operations);
}

template <class T>
kube::Request setSpec(const std::string& name, const Json& spec) {
  return kube::mergePatch(T::kResource, {.name = name}, {{"spec", spec}});
}

Result<> checkIntakeRequest(kube::Connection& cluster, const GpuNode& gpuNode, IntakeAction action,
                            const std::string& partner) {
  if (auto allowed = decide::checkIntakeStep(gpuNode, action); !allowed) return allowed;
  if (decide::needsPolicy(action)) {
    if (gpuNode.status.policy.empty()) return fail("no FleetPolicy selects {}", gpuNode.meta.name);
    const auto policy = find<FleetPolicy>(cluster, gpuNode.status.policy);
    if (!policy) return std::unexpected(policy.error());
    if (auto allowed = decide::checkIntakePolicy(policy->value_or(FleetPolicy()), action); !allowed)
      return allowed;
  }
  if (partner.empty()) return {};
  const auto other = findGpuNode(cluster, partner);
  return other ? decide::checkPartner(gpuNode, *other) : std::unexpected(other.error());
}

std::string_view outcomeOf(IntakeAction action) {
  switch (action) {
    case IntakeAction::Start:
      return "will be tainted, and its burn-in starts when its jobs have ended. No job is evicted";
    case IntakeAction::Approve: return "is released to production";
    case IntakeAction::Retry: return "starts intake again";
    case IntakeAction::Repair: return "will be repaired, and then repeats its burn-in";
    case IntakeAction::Waive:
      return "leaves intake without passing it. Its taint is removed, but it gets no production "
             "label and no certificate";
    case IntakeAction::Quarantine:
    case IntakeAction::Rma:
    case IntakeAction::ClearRma:
    case IntakeAction::Unknown: break;
  }
  return "is quarantined by intake, and its tests stop";
}

/// A sentence on what an approved repair must still wait for. It is empty if there is nothing, or
/// if the fleet's state cannot be read, because the approval does not depend on it.
std::string whatStillBlocks(kube::Connection& cluster, const Remediation& repair) {
  const auto fleet = findFleet(cluster);
  if (!fleet) return {};
  if (fleet->spec.pause) return " It cannot start until you run `farrier resume`.";
  const std::string& policy = repair.status.policy;
  if (findBy(fleet->status.breakers, &TrippedBreaker::policy, policy) == nullptr) return {};
  return fmt::format(
      " It cannot start until the breaker closes, or you run `farrier reset-breaker {}`.", policy);
}

}  // namespace

Result<std::string> approve(kube::Connection& cluster, const std::string& node) {
  if (const auto gpuNode = findGpuNode(cluster, node);
      gpuNode && decide::approvalIsForIntake(*gpuNode))
    return requestIntakeAction(cluster, node, IntakeAction::Approve);
  const auto repair = findOpenRepair(cluster, node, "approve");
  if (!repair) return std::unexpected(repair.error());
  if (repair->isApproved())
    return fmt::format("Remediation {} is already approved. {}", repair->meta.name,
                       repair->status.reason.text);
  if (const auto allowed = decide::checkApproval(*repair); !allowed)
    return std::unexpected(allowed.error());
  return send(cluster, setOnRepair(*repair, "approved", true),
              fmt::format("Approved remediation {}.{} Follow it with `farrier explain {}`.",
                          repair->meta.name, whatStillBlocks(cluster, *repair), node));
}

Result<std::string> resume(kube::Connection& cluster, const std::string& node) {
  const auto repair = findOpenRepair(cluster, node, "resume");
  if (!repair) return std::unexpected(repair.error());
  if (const auto allowed = decide::checkResume(*repair); !allowed)
    return std::unexpected(allowed.error());
  return send(cluster, setOnRepair(*repair, "resumed", repair->status.person.pauses),
              fmt::format("Resumed remediation {}. Follow it with `farrier explain {}`.",
                          repair->meta.name, node));
}

Result<std::string> abort(kube::Connection& cluster, const std::string& node) {
  const auto repair = findOpenRepair(cluster, node, "abort");
  if (!repair) return std::unexpected(repair.error());
  const auto outcome = repair->status.isPastTaint()
                           ? "The node stays tainted. " + howToEndQuarantine(node)
                           : "The node was never tainted, and its current faults are dismissed.";
  return send(cluster, setOnRepair(*repair, "aborted", true),
              fmt::format("Aborted remediation {}. {}", repair->meta.name, outcome));
}

Result<std::string> hold(kube::Connection& cluster, const std::string& node,
                         const std::string& reason) {
  const auto gpuNode = findGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  const bool getsJobs = view::takesJobs(*gpuNode) && !gpuNode->status.cordoned;
  return send(
      cluster, setSpec<GpuNode>(node, {{"hold", {{"reason", reason}}}}),
      fmt::format(
          "Farrier will not change {0} until you run `farrier release {0}`.{1}", node,
          getsJobs ? " The node can still get new jobs; `kubectl cordon` stops that." : ""));
}

Result<std::string> release(kube::Connection& cluster, const std::string& node, bool untested) {
  const auto gpuNode = findControllableGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  const GpuNodeStatus& status = gpuNode->status;
  if (gpuNode->spec.hold) {
    const auto rest = status.phase == NodePhase::InService
                          ? ""
                          : fmt::format(
                                " It is still {}; releasing it again would put it back "
                                "in service untested.",
                                nameOf(status.phase));
    return send(cluster, setSpec<GpuNode>(node, {{"hold", nullptr}}),
                fmt::format("Ended the hold on {}.{}", node, rest));
  }

  std::string remediation = status.remediation;
  if (!status.isQuarantined() && status.openIntake() == nullptr) {
    const auto repair = findOpenRepair(cluster, node, "end, and no hold or quarantine");
    if (!repair) return std::unexpected(repair.error());
    remediation = repair->meta.name;
  }
  if (const auto allowed = decide::checkRelease(*gpuNode, untested); !allowed)
    return std::unexpected(allowed.error());
  return send(cluster, setSpec<GpuNode>(node, {{"release", remediation}}),
              fmt::format("Released {}. Farrier removes its taint without a test, and dismisses "
                          "the node's current faults.",
                          node));
}

Result<std::string> retry(kube::Connection& cluster, const std::string& node) {
  const auto gpuNode = findControllableGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  const GpuNodeStatus& status = gpuNode->status;
  if (decide::retryIsForIntake(*gpuNode))
    return requestIntakeAction(cluster, node, IntakeAction::Retry);
  if (const auto allowed = decide::checkRetry(*gpuNode); !allowed)
    return std::unexpected(allowed.error());
  return send(cluster, setSpec<GpuNode>(node, {{"retry", status.remediation}}),
              fmt::format("{0} stays tainted, and gets a new repair and test. Follow it with "
                          "`farrier explain {0}`.",
                          node));
}

Result<std::string> requestIntakeAction(kube::Connection& cluster, const std::string& node,
                                        IntakeAction action, const std::string& partner) {
  const auto gpuNode = findControllableGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  const auto allowed = checkIntakeRequest(cluster, *gpuNode, action, partner);
  if (!allowed) return std::unexpected(allowed.error());
  return storeRequest(
      cluster, *gpuNode, action,
      fmt::format("{} {}. Follow it with `farrier intake`.", node, outcomeOf(action)), partner);
}

Result<std::string> storeRequest(kube::Connection& cluster, const GpuNode& gpuNode,
                                 IntakeAction action, std::string outcome,
                                 const std::string& partner) {
  Json request = toJson(decide::nextRequest(gpuNode, action, partner));
  // Otherwise the merge patch would keep the partner of the previous request.
  if (partner.empty()) request["partner"] = nullptr;
  return send(cluster, setSpec<GpuNode>(gpuNode.meta.name, {{"request", request}}),
              std::move(outcome));
}

Result<std::string> pauseFleet(kube::Connection& cluster, const std::string& reason) {
  const Json spec{{"pause", {{"reason", reason}}}};
  std::string outcome =
      "Paused the fleet. Farrier will not taint, drain, reset or reboot any node until you run "
      "`farrier resume`. A reboot that has already started continues.";
  const auto created =
      cluster.call(kube::create(FleetState::kResource, {FleetState::kName}, {{"spec", spec}}));
  if (created) return outcome;
  if (!created.error().isConflict()) return fail("{}", created.error().message);
  return send(cluster, setSpec<FleetState>(FleetState::kName, spec), outcome);
}

Result<std::string> resumeFleet(kube::Connection& cluster) {
  const auto fleet = findFleet(cluster);
  if (!fleet) return std::unexpected(fleet.error());
  if (!fleet->spec.pause)
    return fail("the fleet is not paused. To resume one node's repair, give its name");
  return send(cluster, setSpec<FleetState>(FleetState::kName, {{"pause", nullptr}}),
              "Resumed the fleet.");
}

Result<std::string> resetBreaker(kube::Connection& cluster, const std::string& policy) {
  const auto fleet = findFleet(cluster);
  if (!fleet) return std::unexpected(fleet.error());
  const TrippedBreaker* breaker = findBy(fleet->status.breakers, &TrippedBreaker::policy, policy);
  if (breaker == nullptr) {
    std::vector<std::string> tripped(fleet->status.breakers.size());
    std::ranges::transform(fleet->status.breakers, tripped.begin(), &TrippedBreaker::policy);
    return fail("no policy named \"{}\" has a tripped breaker{}", policy,
                suggestion(policy, tripped, "; `farrier status` shows them"));
  }
  // The reset uses the time of the last fault, so that it does not depend on this machine's clock.
  const Json spec{{"breakerResets", {{policy, formatTime(breaker->lastFaultAt)}}}};
  return send(cluster, setSpec<FleetState>(FleetState::kName, spec),
              fmt::format("Reset the breaker of policy {}. Its nodes that still have a fault will "
                          "be repaired, within the "
                          "policy's other limits.",
                          policy));
}

}  // namespace farrier::cli
