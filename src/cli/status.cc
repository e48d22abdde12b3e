#include "cli/status.h"

#include <nlohmann/json.hpp>

#include "cli/table.h"
#include "model/gpu_node.h"

namespace farrier::cli {
namespace {

void printJson(const std::vector<GpuNode>& records) {
  Json nodes = Json::array();
  for (const GpuNode& record : records) {
    nodes.push_back({{"name", record.meta.name},
                     {"phase", nameOf(record.status.phase)},
                     {"reason", record.status.reason}});
  }
  fmt::print("{}\n", dump({{"nodes", nodes}}, 2));
}

void printTable(const std::vector<GpuNode>& records) {
  Table table{{"NAME", "PHASE", "GPUS", "POLICY", "REASON"}};
  for (const auto& [meta, spec, status] : records) {
    table.push_back({meta.name, std::string(nameOf(status.phase)),
                     status.gpus == 0 ? "?" : std::to_string(status.gpus),
                     status.policy.empty() ? "<none>" : status.policy, status.reason});
  }
  fmt::print("{}", render(std::move(table)));
}

}  // namespace

Result<int> status(kube::Connection& cluster, bool json) {
  auto records = cluster.list<GpuNode>();
  if (!records) return fail("{}", records.error().message);
  // A record that was only just created has no phase yet, and must not pass for InService.
  std::erase_if(*records, [](const GpuNode& record) { return record.status.reason.empty(); });
  if (json) {
    printJson(*records);
  } else if (records->empty()) {
    fmt::print("No GPU nodes are known. Is farrier-controller running?\n");
  } else {
    printTable(*records);
  }
  return 0;
}

}  // namespace farrier::cli
