#include "cli/slurm/nodes.h"

#include "base/text.h"
#include "decide/reasons/reasons.h"
#include "slurm/drain.h"
#include "slurm/host_list.h"
#include "slurm/words.h"

namespace farrier::cli {

Result<std::vector<slurm::SlurmNode>> readSlurmNodes(const std::string& hostList) {
  const auto names = slurm::expandHostList(hostList);
  if (!names) return std::unexpected(names.error());
  const auto output = slurm::outputOf(io::run(slurm::listNodes()));
  if (!output) return fail("cannot read from Slurm: {}", output.error().message);
  auto known = slurm::parseNodes(*output);
  if (!known) return std::unexpected(known.error());
  const std::set<std::string> wanted(names->begin(), names->end());
  for (const std::string& name : wanted) {
    if (!known->contains(name)) return fail("no partition of Slurm has a node named {}", name);
  }
  std::vector<slurm::SlurmNode> nodes;
  for (auto& [name, node] : *known) {
    if (wanted.empty() || wanted.contains(name)) nodes.push_back(std::move(node));
  }
  return nodes;
}

std::optional<GpuNode> gpuNodeOf(const slurm::SlurmNode& node, Time now) {
  const auto read = slurm::noteOf(node);
  GpuNode gpuNode{.meta = {.name = node.name}, .isUnderSlurm = true};
  if (!read) {
    gpuNode.status.reason = decide::because<"HealthUnknown">(read.error().message);
    return gpuNode;
  }
  const std::optional<slurm::Note>& note = *read;
  if (!note) return std::nullopt;
  gpuNode.spec.hold = slurm::holdOn(node, note->keepsOut);
  GpuNodeStatus& status = gpuNode.status = note->status;
  if (now >= note->until) {
    const Reason silent =
        decide::because<"HealthUnknown">("its agent has stopped writing to Slurm");
    if (status.phase == NodePhase::InService) status.reason = silent;
    if (status.phase != NodePhase::InService) decide::prependNote(status.reason, silent);
    if (status.attention.empty() && !gpuNode.spec.hold) status.attention = "HealthUnknown";
  }
  if (node.is("DOWN") && node.reason == "Not responding" && status.phase == NodePhase::InService) {
    gpuNode.spec.hold.reset();
    status.reason = decide::because<"HealthUnknown">("it does not respond to Slurm");
    status.attention = "NotReady";
  }
  status.reason.text = slurm::inSlurmWords(status.reason.text);
  return gpuNode;
}

std::optional<FleetPolicy> policyOf(const slurm::SlurmNode& node) {
  const auto note = slurm::noteOf(node).value_or(std::nullopt);
  if (!note || note->status.policy.empty()) return std::nullopt;
  FleetPolicy policy{.meta = {note->status.policy}};
  policy.mode = note->mode;
  policy.remediation.enable = note->repairs;
  policy.intake.enable = note->takesIn;
  if (!note->policyProblem.empty()) policy.problems = {note->policyProblem};
  return policy;
}

}  // namespace farrier::cli
