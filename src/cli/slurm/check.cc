#include "cli/slurm/check.h"

#include "base/text.h"
#include "cli/slurm/nodes.h"
#include "slurm/commands.h"
#include "slurm/findings.h"

namespace farrier::cli {
namespace {

/// It differs from an agent's prefix, so that neither undoes the other's drain.
constexpr std::string_view kPrefixOfCheck = "farrier-check:";

Result<> keepDrainIn(const slurm::Findings& findings) {
  const auto nodes = readSlurmNodes(findings.node);
  if (!nodes) return std::unexpected(nodes.error());
  const slurm::SlurmNode& node = nodes->front();
  std::vector<std::string> changes;
  if (!findings.faults.empty() && !node.isOut())
    changes = {"State=DRAIN",
               fmt::format("Reason={} {}", kPrefixOfCheck, printable(findings.faults))};
  if (findings.faults.empty() && node.isOut() && !node.isRebooting() &&
      node.reason.starts_with(kPrefixOfCheck))
    changes = {"State=RESUME"};
  if (changes.empty()) return {};
  const auto updated = slurm::outputOf(io::run(slurm::updateNodes(node.name, changes)));
  return updated ? Result<>()
                 : fail("cannot update the node in Slurm: {}", updated.error().message);
}

}  // namespace

Result<Shown> checkSlurmNode(const slurm::Files& files, bool drains, Time now) {
  const auto findings = slurm::decodeFindings(io::readValue(files.findings()));
  if (now >= findings.validUntil)
    return fail("`farrier-agent --slurm` is not running: {} is missing or old",
                files.findings().string());
  if (findings.faults.empty() && !findings.whyUnknown.empty())
    return fail("the health of {} is unknown, because {}", findings.node, findings.whyUnknown);
  if (const auto kept = drains ? keepDrainIn(findings) : Result<>(); !kept)
    remark(kept.error().message);
  if (findings.faults.empty()) return Shown();
  return Shown{printable(fmt::format("{} has {}", findings.node, findings.faults)) + "\n", 1};
}

}  // namespace farrier::cli
