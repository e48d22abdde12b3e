#include "cli/slurm/requests.h"

#include "base/text.h"
#include "cli/slurm/nodes.h"
#include "slurm/commands.h"
#include "slurm/drain.h"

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

// A request is a drain, so one that the agent would refuse must not be made.
Changes changesToAsk(Request request, const slurm::SlurmNode& node,
                     const std::optional<GpuNode>& gpuNode) {
  const GpuNodeStatus status = gpuNode.value_or(GpuNode()).status;
  const bool isRepairing = status.phase == NodePhase::Repairing;
  if (node.isRebooting()) return fail("it is being rebooted; try again when it is back");
  if (request == Request::Intake) {
    if (status.openIntake() != nullptr) return fail("it is already in intake");
  } else if (!gpuNode) {
    return fail("no agent with a --policy watches it");
  } else if (request == Request::Retry) {
    if (!node.isOut() || (isRepairing && !gpuNode->spec.hold))
      return fail("it is neither in quarantine nor drained by a person");
  } else if (request == Request::Abort) {
    if (!isRepairing) return fail("it has no repair");
  } else if (status.attention !=
                 (request == Request::Approve ? "ApprovalNeeded" : "PersonNeeded") &&
             !(request == Request::Approve && status.attention == "RepairPaused")) {
    return fail("it is not waiting for that. {}", status.reason.text);
  }
  return drainWith(slurm::reasonFor(request));
}

Changes changesToRelease(const SlurmRequest& request, const slurm::SlurmNode& node) {
  if (!node.isOut()) return fail("it is in service");
  const auto note = slurm::noteOf(node).value_or(std::nullopt);
  const bool isKeptOut = note && note->keepsOut;
  if (isKeptOut && !slurm::isOwnDrain(node, false))
    return drainWith(fmt::format("{} a person has ended the hold", slurm::kOwnPrefix));
  if (isKeptOut && !request.untested)
    return fail("it has no hold. To put it back in service without a test, add --untested");
  return std::vector<std::string>{"State=RESUME"};
}

Changes changesFor(const SlurmRequest& request, const slurm::SlurmNode& node, Time now) {
  if (request.command == "release") return changesToRelease(request, node);
  if (request.command == "hold")
    return drainWith("hold: " +
                     (request.reason.empty() ? "no reason was given" : printable(request.reason)));
  const auto* row =
      findBy(kRequests, &std::pair<std::string_view, Request>::first, request.command);
  return changesToAsk(row->second, node, gpuNodeOf(node, now));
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
    const Changes changes = changesFor(request, node, now);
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
    shown.text += fmt::format("{} {} on {}.\n", request.isDryRun ? "Would set" : "Set",
                              join(changes, " and "), someOf(names));
  }
  return shown;
}

}  // namespace farrier::cli
