#include "cli/explain.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/jobs.h"
#include "cli/lease.h"
#include "view/document.h"
#include "view/node_detail.h"

namespace farrier::cli {
namespace {

Result<view::NodeDetail> readNodeDetail(const Context& context, const std::string& node) {
  kube::Connection& cluster = context.cluster;
  auto gpuNode = findGpuNode(cluster, node);
  if (!gpuNode) return std::unexpected(gpuNode.error());
  auto report = find<NodeReport>(cluster, node);
  if (!report) return std::unexpected(report.error());
  auto incidents = listOfNode<Remediation>(cluster, node);
  if (!incidents) return std::unexpected(incidents.error());
  auto tests = listOfNode<GpuTest>(cluster, node);
  if (!tests) return std::unexpected(tests.error());
  const std::string policyName = gpuNode->status.policy;
  auto policy = policyName.empty() ? std::nullopt : find<FleetPolicy>(cluster, policyName);
  if (!policy) return std::unexpected(policy.error());
  auto fleet = findFleet(cluster);
  if (!fleet) return std::unexpected(fleet.error());

  view::NodeDetail detail{std::move(*gpuNode), std::move(*report), std::move(*incidents),
                          std::move(*tests),   std::move(*policy), std::move(*fleet)};
  if (auto pods = cluster.list<Pod>("spec.nodeName=" + node)) detail.jobs = std::move(*pods);
  if (const auto read = find<NodeUsage>(cluster, node).value_or(std::nullopt))
    detail.usage = read->usage;
  detail.normalize(farrierNamespace(context));
  return detail;
}

/// Problems that affect the node but are not in its GpuNode.
std::vector<std::string> warningsAbout(kube::Connection& cluster, const std::string& name) {
  std::vector<std::string> warnings;
  if (const std::string controllerProblem = controllerWarning(cluster); !controllerProblem.empty())
    warnings.push_back(controllerProblem +
                       " The information below is out of date. Run `farrier doctor`.");
  const auto node = find<Node>(cluster, name).value_or(std::nullopt);
  if (node && !node->isReady()) warnings.emplace_back("The node is not Ready.");
  if (node && node->isCordonedByOthers())
    warnings.emplace_back("The node is cordoned, and not by Farrier.");
  if (node && node->standIn == StandIn::Cordon && !node->keepsCordon) {
    warnings.push_back(fmt::format(
        "Farrier has cordoned the node, so that a DaemonSet can run there or so that "
        "Slinky drains it in Slurm. Farrier will uncordon it later. To keep the cordon, run "
        "`kubectl annotate node {} {}=true`.",
        name, kKeepCordonAnnotation));
  }
  return warnings;
}

}  // namespace

Result<Shown> explain(const Context& context, const std::string& node) {
  if (const auto job = jobIn(node)) return explainJob(context, *job);
  const auto detail = readNodeDetail(context, node);
  if (!detail) return std::unexpected(detail.error());
  const auto warnings = warningsAbout(context.cluster, node);
  const Output& output = context.output;
  if (output.isData()) {
    Json json = view::asJson(*detail);
    if (!warnings.empty()) json["warnings"] = warnings;
    return Shown{output.encode(json)};
  }
  std::string text = view::asText(view::documentOf(*detail, context.loop.now()), output.screen);
  if (!warnings.empty())
    text.insert(0, view::paragraph("WARNING: " + join(warnings, " "), output.screen) + "\n");
  return Shown{text};
}

}  // namespace farrier::cli
