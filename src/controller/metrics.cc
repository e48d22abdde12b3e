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

void addTwins(const Store& store, io::Metrics& page) {
  using Labels = io::Metrics::Labels;
  const auto family = [&](const char* name, const char* help, const auto& add) {
    page.family(name, help);
    for (const auto& [node, record] : store.cache<GpuNode>().all()) {
      if (const auto& twin = record.status.power) add(Labels::value_type("node", node), *twin);
    }
  };
  family("farrier_node_power_watts",
         "What a node draws, the sum of its limits in force, and of its default ones.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node, {"kind", "measured"}}, twin.measuredWatts);
           page.add({node, {"kind", "capped"}}, twin.cappedWatts);
           page.add({node, {"kind", "rated"}}, twin.ratedWatts);
         });
  family("farrier_node_power_profile", "1 for each node's power profile.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node, {"profile", std::string(nameOf(twin.profile))}}, 1);
         });
  family("farrier_node_power_cap_result", "1 for the worst result among a node's caps.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node, {"result", std::string(nameOf(twin.capResult))}}, 1);
         });
  family("farrier_node_power_stale", "1 while a node's agent cannot vouch for its limits.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node}, twin.agentReporting ? 0 : 1);
         });
  family("farrier_node_power_measured", "0 while a node's source gives no watts.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node, {"source", twin.source}}, twin.measuredWatts ? 1 : 0);
         });
}

void addBudgets(const Store& store, io::Metrics& page) {
  const auto& budgets = store.cache<PowerBudget>().all();
  page.family("farrier_power_budget_state", "1 for the state that each budget is in.");
  for (const auto& [name, budget] : budgets)
    page.add({{"budget", name}, {"state", std::string(nameOf(budget.status.state))}}, 1);
  page.family("farrier_power_budget_watts",
              "What a budget allows, its nodes' limits and draw, and by how much it is missed.");
  for (const auto& [name, budget] : budgets) {
    const PowerBudgetStatus& status = budget.status;
    if (status.nodes == 0) continue;
    page.add({{"budget", name}, {"kind", "allowed"}}, budget.watts);
    page.add({{"budget", name}, {"kind", "limit"}}, status.limitWatts);
    page.add({{"budget", name}, {"kind", "measured"}}, status.measuredWatts);
    page.add({{"budget", name}, {"kind", "short"}}, status.shortWatts);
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
    if (!record.status.nodeDeletedAt && !record.status.isPowerOnly()) records.push_back(&record);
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
  addTwins(*store, page);
  addBudgets(*store, page);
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
