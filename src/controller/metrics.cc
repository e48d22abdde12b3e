#include "controller/metrics.h"

#include "io/metrics.h"

namespace farrier::controller {

std::string renderMetrics(const Store* store) {
  io::Metrics page;
  page.family("farrier_controller_leader", "1 on the replica that decides for the fleet.");
  page.add({}, store == nullptr ? 0 : 1);
  if (store == nullptr) return page.finish();

  std::vector<const GpuNode*> records;
  for (const auto& [name, record] : store->cache<GpuNode>().all()) {
    if (!record.status.nodeDeletedAt) records.push_back(&record);
  }
  page.family("farrier_node_phase", "1 for the phase that each GPU node is in.");
  for (const GpuNode* record : records) {
    page.add({{"node", record->meta.name}, {"phase", std::string(nameOf(record->status.phase))}},
             1);
  }
  page.family("farrier_node_report_timestamp_seconds",
              "When the node's agent last reported, or else when the node was first seen.");
  for (const GpuNode* record : records) {
    const NodeReport* report = store->cache<NodeReport>().find(record->meta.name);
    page.add({{"node", record->meta.name}},
             report == nullptr ? record->meta.createdAt : report->status.updatedAt);
  }
  page.family("farrier_repair_step_timestamp_seconds",
              "When a tainted node's repair began the step that it is at.");
  for (const auto& [name, repair] : store->cache<Remediation>().all()) {
    const RemediationStatus& status = repair.status;
    const auto begun = std::ranges::find(status.steps.rbegin(), status.steps.rend(), status.step,
                                         &StepRecord::name);
    if (!status.isOpen() || !status.isPastTaint() || begun == status.steps.rend()) continue;
    page.add({{"node", repair.spec.nodeName},
              {"remediation", name},
              {"step", std::string(nameOf(status.step))}},
             begun->time);
  }
  return page.finish();
}

}  // namespace farrier::controller
