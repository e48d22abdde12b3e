#include "cli/cluster.h"

#include "base/spelling.h"
#include "model/node.h"

namespace farrier::cli {
namespace {

kube::ApiResult<std::vector<std::string>> namesOf(kube::Connection& cluster,
                                                  const kube::Query& query) {
  std::vector<std::string> names;
  const auto listed = cluster.forEach(
      query, [&](JsonView item) { names.push_back(item["metadata"]["name"].string()); });
  if (!listed) return std::unexpected(listed.error());
  return names;
}

}  // namespace

Result<FleetState> findFleet(kube::Connection& cluster) {
  const auto fleet = find<FleetState>(cluster, FleetState::kName);
  if (!fleet) return std::unexpected(fleet.error());
  return fleet->value_or(FleetState());
}

Result<GpuNode> findRecord(kube::Connection& cluster, const std::string& node) {
  auto record = node.empty() ? std::nullopt : find<GpuNode>(cluster, node);
  if (!record) return std::unexpected(record.error());
  if (auto& found = *record) return std::move(*found);
  const auto known = namesOf(cluster, {GpuNode::kResource}).value_or(std::vector<std::string>());
  return fail("Farrier knows no GPU node named \"{}\"{}", node,
              suggestion(node, known, "; `farrier status` lists them"));
}

Result<Selection> selectNodes(const Context& context) {
  if (context.selector.empty()) return Selection();
  const auto names =
      namesOf(context.cluster, {.resource = Node::kResource, .labelSelector = context.selector});
  if (!names) return fail("{}", names.error().message);
  if (names->empty()) return fail("no Node has labels that match \"{}\"", context.selector);
  return Selection{std::set(names->begin(), names->end())};
}

Result<std::vector<GpuNode>> listRecords(const Context& context) {
  const auto selection = selectNodes(context);
  if (!selection) return std::unexpected(selection.error());
  auto records = context.cluster.list<GpuNode>();
  if (!records) return fail("{}", records.error().message);
  std::erase_if(*records, [&](const GpuNode& record) { return !selection->has(record.meta.name); });
  return std::move(*records);
}

std::string farrierNamespace(const Context& context) {
  constexpr Resource kBinding{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding",
                              "clusterrolebindings"};
  const auto binding =
      context.cluster.call(kube::get(kBinding, {"farrier-controller"})).value_or(JsonDocument());
  const auto subjects = binding["subjects"].items();
  if (!subjects.empty()) return subjects.front()["namespace"].string();
  return context.ns.empty() ? "farrier-system" : context.ns;
}

void pause(io::SystemLoop& loop, Duration duration, const bool& interrupted) {
  bool due = false;
  const io::Handle timer = loop.after(duration, [&] { due = true; });
  loop.runUntil([&] { return due || interrupted; });
}

}  // namespace farrier::cli
