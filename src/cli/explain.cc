#include "cli/explain.h"

#include <nlohmann/json.hpp>

#include "view/story.h"

namespace farrier::cli {
namespace {

Result<view::Story> readStory(kube::Connection& cluster, const std::string& node) {
  auto record = findRecord(cluster, node);
  if (!record) return std::unexpected(record.error());
  auto report = find<NodeReport>(cluster, node);
  if (!report) return std::unexpected(report.error());
  auto incidents = listOfNode<Remediation>(cluster, node);
  if (!incidents) return std::unexpected(incidents.error());
  auto tests = listOfNode<GpuTest>(cluster, node);
  if (!tests) return std::unexpected(tests.error());
  const std::string policyName = record->status.policy;
  auto policy = policyName.empty() ? std::nullopt : find<FleetPolicy>(cluster, policyName);
  if (!policy) return std::unexpected(policy.error());
  auto fleet = findFleet(cluster);
  if (!fleet) return std::unexpected(fleet.error());

  view::Story story{std::move(*record), std::move(*report), std::move(*incidents),
                    std::move(*tests),  std::move(*policy), std::move(*fleet)};
  if (auto pods = cluster.list<Pod>("spec.nodeName=" + node)) story.jobs = std::move(*pods);
  story.tidy();
  return story;
}

}  // namespace

Result<Shown> explain(const Context& context, const std::string& node) {
  const auto story = readStory(context.cluster, node);
  if (!story) return std::unexpected(story.error());
  const Output& output = context.output;
  return Shown{output.isData() ? output.encode(view::asJson(*story))
                               : view::tell(*story, context.loop.now(), output.screen)};
}

}  // namespace farrier::cli
