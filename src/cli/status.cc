#include "cli/status.h"

#include <nlohmann/json.hpp>

#include "base/table.h"
#include "base/text.h"
#include "cli/cluster.h"
#include "decide/fleet.h"

namespace farrier::cli {
namespace {

void warnOfInvalidPolicies(kube::Connection& cluster) {
  for (const FleetPolicy& policy :
       cluster.list<FleetPolicy>().value_or(std::vector<FleetPolicy>())) {
    const PolicyCondition* valid =
        findBy(policy.status.conditions, &PolicyCondition::type, "Valid");
    if (valid == nullptr || valid->status != "False") continue;
    fmt::print("Policy {} is INVALID and permits nothing: {}\n\n", policy.meta.name,
               printable(valid->message));
  }
}

void printJson(const FleetState& fleet, const std::vector<GpuNode>& records) {
  Json nodes = Json::array();
  for (const GpuNode& record : records) {
    nodes.push_back({{"name", record.meta.name},
                     {"phase", nameOf(record.status.phase)},
                     {"reason", record.status.reason}});
    if (!record.status.attention.empty()) nodes.back()["attention"] = record.status.attention;
    if (const auto& hold = record.spec.hold) nodes.back()["hold"] = {{"reason", hold->reason}};
  }
  Json json = toJson(fleet.status);
  json["nodes"] = nodes;
  if (const auto& pause = fleet.spec.pause) json["pause"] = {{"reason", pause->reason}};
  fmt::print("{}\n", dump(json, 2));
}

}  // namespace

std::string describeFleet(const FleetState& fleet, const std::vector<GpuNode>& records) {
  std::string text;
  if (const auto& pause = fleet.spec.pause) {
    text += fmt::format("The fleet is PAUSED{}{}. `farrier resume` ends that.\n\n",
                        pause->reason.empty() ? "" : ": ", printable(pause->reason));
  }
  for (const TrippedBreaker& breaker : fleet.status.breakers)
    text += printable(decide::describe(breaker)) + "\n\n";
  if (records.empty()) return text + "No GPU nodes are known. Is farrier-controller running?\n";

  Table table{{"NAME", "PHASE", "GPUS", "POLICY", "REASON"}};
  for (const auto& [meta, spec, status] : records) {
    table.push_back({meta.name, std::string(nameOf(status.phase)),
                     status.gpus == 0 ? "?" : std::to_string(status.gpus),
                     status.policy.empty() ? "<none>" : status.policy, status.reason});
  }
  return text + render(std::move(table));
}

Result<int> status(kube::Connection& cluster, bool json) {
  auto records = cluster.list<GpuNode>();
  if (!records) return fail("{}", records.error().message);
  // A record that was only just created has no phase yet, and must not pass for InService.
  std::erase_if(*records, [](const GpuNode& record) { return record.status.reason.empty(); });
  // The right to list GpuNodes is enough for the table.
  const auto found = findFleet(cluster);
  if (!found)
    fmt::print(stderr, "farrier: a pause or a tripped breaker would not show: {}\n",
               found.error().message);
  const FleetState fleet = found.value_or(FleetState());
  if (!json) warnOfInvalidPolicies(cluster);
  json ? printJson(fleet, *records) : fmt::print("{}", describeFleet(fleet, *records));
  return 0;
}

}  // namespace farrier::cli
