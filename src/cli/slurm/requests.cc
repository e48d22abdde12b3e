#include "cli/slurm/requests.h"

#include "base/text.h"
#include "cli/slurm/nodes.h"
#include "decide/commands.h"
#include "slurm/commands.h"
#include "slurm/drain.h"
#include "view/node_state.h"

namespace farrier::cli {
namespace {

using slurm::Request;
using Changes = Result<std::vector<std::string>>;

constexpr auto kRequests = std::to_array<std::pair<std::string_view, Request>>({
    {"approve", Request::Approve},
    {"resume", Request::Resume},
    {"abort", Request::Abort},
    {"retry", Request::Retry},
    {"intake start", Request::Intake},
    {"intake approve", Request::Approve},
    {"intake retry", Request::Retry},
});

Changes drainWith(const std::string& reason) {
  return std::vector<std::string>{"State=DRAIN", "Reason=" + reason};
}

Result<> checkRequest(Request request, const slurm::SlurmNode& node, const GpuNode& gpuNode,
                      const FleetPolicy& policy) {
  const GpuNodeStatus& status = gpuNode.status;
  const bool isRepairing = status.phase == NodePhase::Repairing;
  if (request == Request::Intake) {
    if (status.openIntake() != nullptr) return fail("it is already in intake");
    return decide::checkIntakePolicy(policy, IntakeAction::Start);
  }
  if (request == Request::Retry) {
    if (!node.isOut() || (isRepairing && !gpuNode.spec.hold))
      return fail("it is neither in quarantine nor drained by a person");
    if (decide::retryIsForIntake(gpuNode))
      return decide::checkIntakePolicy(policy, IntakeAction::Retry);
    const std::string why = policy.whyForbidden();
    return why.empty() ? Result<>() : fail("{}", why);
  }
  if (request == Request::Abort) return isRepairing ? Result<>() : fail("it has no repair");
  const bool isWaiting = request == Request::Resume ? status.attention == "PersonNeeded"
                                                    : status.attention == "ApprovalNeeded" ||
                                                          status.attention == "RepairPaused";
  return isWaiting ? Result<>() : fail("it is not waiting for that. {}", status.reason.text);
}

// A request is a drain, so one that the agent would refuse must not be made.
Changes changesToAsk(Request request, const slurm::SlurmNode& node, Time now) {
  const auto gpuNode = gpuNodeOf(node, now);
  const auto policy = policyOf(node);
  if (!gpuNode || !policy) return fail("no agent with a --policy watches it");
  if (node.isRebooting()) return fail("it is being rebooted; try again when it is back");
  if (const auto allowed = checkRequest(request, node, *gpuNode, *policy); !allowed)
    return std::unexpected(allowed.error());
  return drainWith(slurm::reasonFor(request));
}

// A node with a fault goes from the hold straight to its repair, so that no job can start between.
Changes changesToRelease(const SlurmRequest& request, const slurm::SlurmNode& node, Time now) {
  if (!node.isOut()) return fail("it is not drained");
  const auto note = slurm::noteOf(node).value_or(std::nullopt);
  const bool isKeptOut = note && note->keepsOut;
  if (isKeptOut && !slurm::isOwnDrain(node, false))
    return drainWith(fmt::format("{} a person has ended the hold", slurm::kOwnPrefix));
  std::vector<std::string> resume{"State=RESUME"};
  if (request.untested) return resume;
  if (isKeptOut)
    return fail("it has no hold. To put it back in service without a test, add --untested");
  const auto gpuNode = gpuNodeOf(node, now);
  if (!gpuNode || !contains(view::statesOf(*gpuNode), "Faulty")) return resume;
  Changes repair = changesToAsk(Request::Retry, node, now);
  if (repair) return repair;
  return fail(
      "it has a fault that Farrier may not repair, because {}. To put it back in service as it is, "
      "add --untested",
      repair.error().message);
}

/// The reason of a drain that neither an agent nor `farrier hold` has made; empty if there is none.
std::string othersReasonOn(const slurm::SlurmNode& node) {
  const bool isFarriers =
      slurm::isOwnDrain(node, false) || node.reason.starts_with(slurm::kHoldPrefix);
  return node.isOut() && !isFarriers ? printable(node.reason) : "";
}

// Someone else's reason may say why the node must stay out, so no host list sweeps it away.
Changes changesFor(const SlurmRequest& request, const slurm::SlurmNode& node, bool isAlone,
                   Time now) {
  if (const std::string theirs = othersReasonOn(node); !theirs.empty()) {
    if (request.command == "hold")
      return fail("it is already drained with the reason \"{}\", so Farrier leaves it alone",
                  theirs);
    if (!isAlone)
      return fail("it is drained with the reason \"{}\". To replace that, name this node alone",
                  theirs);
  }
  if (request.command == "release") return changesToRelease(request, node, now);
  if (request.command == "hold")
    return drainWith(
        fmt::format("{}{}", slurm::kHoldPrefix,
                    request.reason.empty() ? "no reason was given" : printable(request.reason)));
  const auto* row =
      findBy(kRequests, &std::pair<std::string_view, Request>::first, request.command);
  return changesToAsk(row->second, node, now);
}

}  // namespace

bool isSlurmRequest(std::string_view command) {
  return command == "hold" || command == "release" ||
         findBy(kRequests, &std::pair<std::string_view, Request>::first, command) != nullptr;
}

Result<Shown> requestOfSlurm(const SlurmRequest& request, Time now) {
  if (trim(request.hostList).find_first_not_of(',') == std::string_view::npos)
    return fail("give a node's name, or a host list such as 'gpu[01-64]'");
  const auto nodes = readSlurmNodes(request.hostList);
  if (!nodes) return std::unexpected(nodes.error());
  std::map<std::vector<std::string>, std::vector<std::string>> nodesByChanges;
  for (const slurm::SlurmNode& node : *nodes) {
    const Changes changes = changesFor(request, node, nodes->size() == 1, now);
    if (!changes)
      return fail("nothing was changed, because `{}` does not apply to {}: {}", request.command,
                  node.name, changes.error().message);
    nodesByChanges[*changes].push_back(node.name);
  }
  Shown shown;
  for (const auto& [changes, names] : nodesByChanges) {
    if (!request.isDryRun) {
      const auto done = slurm::outputOf(io::run(slurm::updateNodes(join(names, ","), changes)));
      if (!done) return fail("Slurm has refused: {}", done.error().message);
    }
    shown.text += fmt::format("{}: {} {}\n", someOf(names), request.isDryRun ? "would set" : "set",
                              join(changes, " and "));
  }
  if (const std::string theirs = othersReasonOn(nodes->front()); !theirs.empty())
    shown.text += fmt::format("Its reason was \"{}\".\n", theirs);
  return shown;
}

}  // namespace farrier::cli
