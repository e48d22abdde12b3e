#include "controller/metrics.h"

#include "decide/checks/idle.h"
#include "io/metrics.h"

namespace farrier::controller {

namespace {

void addFleet(const Store& store, io::Metrics& page) {
  const FleetState fleet = store.fleet() == nullptr ? FleetState() : *store.fleet();
  page.family("farrier_fleet_paused", "1 while a person has paused the whole fleet.");
  page.add({}, fleet.spec.pause ? 1 : 0);
  page.family("farrier_breaker_tripped", "1 while a policy's breaker stops new taints and drains.");
  for (const auto& [name, policy] : store.policies()) {
    const bool tripped = findBy(fleet.status.breakers, &TrippedBreaker::policy, name) != nullptr;
    page.add({{"policy", name}}, tripped ? 1 : 0);
  }
  page.family("farrier_policy_valid", "0 for a policy that permits nothing because of a mistake.");
  for (const auto& [name, policy] : store.policies())
    page.add({{"policy", name}}, policy.problems.empty() ? 1 : 0);
}

void addChecks(const Store& store, const std::vector<const GpuNode*>& records, Time now,
               io::Metrics& page) {
  const auto forEachCheck = [&](const auto& add) {
    for (const GpuNode* record : records) {
      const GpuNodeStatus& status = record->status;
      const auto policy = store.policies().find(status.policy);
      if (status.idleCheck && policy != store.policies().end() && policy->second.idleChecks.enable)
        add(io::Metrics::Labels{{"node", record->meta.name}}, status, *status.idleCheck,
            policy->second.idleChecks);
    }
  };
  page.family("farrier_idle_check_due_timestamp_seconds",
              "When the node's next idle check is due.");
  forEachCheck(
      [&](const auto& labels, const auto&, const IdleCheck& check, const IdleCheckPolicy& rules) {
        page.add(labels, decide::dueAt(check, rules));
      });
  page.family("farrier_idle_check_overdue",
              "1 while a node in service is a whole interval late for its idle check.");
  forEachCheck([&](const auto& labels, const GpuNodeStatus& status, const IdleCheck& check,
                   const IdleCheckPolicy& rules) {
    const Time lateAt =
        check.testedAt.value_or(check.enabledAt - rules.interval) + 2 * rules.interval;
    page.add(labels, status.phase == NodePhase::InService && now >= lateAt ? 1 : 0);
  });
  page.family("farrier_idle_check_failed",
              "1 from a confirmed failure of an idle check until a later pass.");
  forEachCheck([&](const auto& labels, const auto&, const IdleCheck& check, const auto&) {
    page.add(labels, check.failure ? 1 : 0);
  });
  page.family("farrier_intake_step", "1 for the step that each node in intake is at.");
  for (const GpuNode* record : records) {
    if (const Intake* intake = record->status.openIntake())
      page.add({{"node", record->meta.name}, {"step", std::string(nameOf(intake->step))}}, 1);
  }
}

}  // namespace

std::string renderMetrics(const Store* store, Time now) {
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
  page.family("farrier_node_needs_person",
              "1 while a node waits for a person, by the Event's reason.");
  for (const GpuNode* record : records) {
    if (!record->status.attention.empty())
      page.add({{"node", record->meta.name}, {"reason", record->status.attention}}, 1);
  }
  page.family("farrier_node_held", "1 while a person holds the node.");
  for (const GpuNode* record : records) {
    if (record->spec.hold) page.add({{"node", record->meta.name}}, 1);
  }
  addFleet(*store, page);
  addChecks(*store, records, now, page);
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
