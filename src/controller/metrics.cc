#include "controller/metrics.h"

#include "decide/checks/idle.h"
#include "io/metrics.h"
#include "view/attention.h"
#include "view/maintenance.h"
#include "view/node_state.h"

namespace farrier::controller {

namespace {

/// The fields of one GpuNode that the metrics need. Unpacking all whole GpuNodes at once would
/// double the controller's memory.
struct Row {
  std::string node;
  NodePhase phase = NodePhase::InService;
  std::string attention;
  bool held = false;
  Time reportedAt;
  std::optional<IntakeStep> intakeStep;
  /// Set while its policy asks for idle checks.
  std::optional<Time> checkDueAt;
  bool checkOverdue = false;
  bool checkFailed = false;
  bool drifted = false;
  bool critical = false;
  std::vector<std::string> states;
};

struct TwinRow {
  std::string node;
  PowerTwin twin;
};

Row rowOf(const Store& store, const GpuNode& gpuNode, Time now) {
  const GpuNodeStatus& status = gpuNode.status;
  const auto report = store.unpack<NodeReport>(gpuNode.meta.name);
  Row row{gpuNode.meta.name, status.phase, view::attentionOf(gpuNode),
          gpuNode.spec.hold.has_value(),
          report ? report->status.updatedAt : gpuNode.meta.createdAt};
  row.drifted = !status.drift.empty();
  row.critical = view::isCritical(gpuNode);
  row.states = view::statesOf(gpuNode);
  if (const Intake* intake = status.openIntake()) row.intakeStep = intake->step;
  const auto policy = store.policies().find(status.policy);
  if (!status.idleCheck || policy == store.policies().end() || !policy->second.idleChecks.enable)
    return row;
  const IdleCheck& check = *status.idleCheck;
  const IdleCheckPolicy& rules = policy->second.idleChecks;

  row.checkDueAt = decide::dueAt(check, rules);
  row.checkOverdue = decide::isCheckOverdue(status, rules, now);
  row.checkFailed = check.failure.has_value();
  return row;
}

void addNodes(const std::vector<Row>& rows, io::Metrics& page) {
  page.family("farrier_node_phase", "1 for the phase that each GPU node is in.");
  for (const Row& row : rows)
    page.add({{"node", row.node}, {"phase", std::string(nameOf(row.phase))}}, 1);
  page.family("farrier_node_state", "1 for each state that `farrier status` shows for a node.");
  for (const Row& row : rows) {
    for (const std::string& state : row.states) page.add({{"node", row.node}, {"state", state}}, 1);
  }
  page.family("farrier_node_needs_person",
              "1 while a node needs a person. The severity is critical if that cannot wait.");
  for (const Row& row : rows) {
    if (row.attention.empty()) continue;
    page.add({{"node", row.node},
              {"reason", row.attention},
              {"severity", view::severityName(row.critical)}},
             1);
  }
  page.family("farrier_node_held", "1 while the node is on hold by `farrier hold`.");
  for (const Row& row : rows) {
    if (row.held) page.add({{"node", row.node}}, 1);
  }
  page.family("farrier_node_drifted",
              "1 while a node does not match the field `expect` of its policy.");
  for (const Row& row : rows) {
    if (row.drifted) page.add({{"node", row.node}}, 1);
  }
  page.family("farrier_node_report_timestamp_seconds",
              "When the node's agent last reported, or else when the node was first seen.");
  for (const Row& row : rows) page.add({{"node", row.node}}, row.reportedAt);
}

void addFleet(const Store& store, io::Metrics& page) {
  const FleetState fleet = store.fleet() == nullptr ? FleetState() : *store.fleet();
  page.family("farrier_fleet_paused", "1 while a person has paused the whole fleet.");
  page.add({}, fleet.spec.pause ? 1 : 0);
  page.family("farrier_breaker_tripped", "1 while a policy's breaker stops new taints and drains.");
  for (const auto& [name, policy] : store.policies()) {
    const bool tripped = findBy(fleet.status.breakers, &TrippedBreaker::policy, name) != nullptr;
    page.add({{"policy", name}}, tripped ? 1 : 0);
  }
  page.family("farrier_policy_valid",
              "0 for an invalid policy, which allows no action on its nodes.");
  for (const auto& [name, policy] : store.policies())
    page.add({{"policy", name}}, policy.problems.empty() ? 1 : 0);
}

void addChecks(const std::vector<Row>& rows, io::Metrics& page) {
  page.family("farrier_idle_check_due_timestamp_seconds",
              "When the node's next idle check is due.");
  for (const Row& row : rows) {
    if (row.checkDueAt) page.add({{"node", row.node}}, *row.checkDueAt);
  }
  const auto flag = [&](const char* name, const char* help, bool Row::* isSet) {
    page.family(name, help);
    for (const Row& row : rows) {
      if (row.checkDueAt) page.add({{"node", row.node}}, row.*isSet ? 1 : 0);
    }
  };
  flag("farrier_idle_check_overdue",
       "1 while a node in service is a whole interval late for its idle check.",
       &Row::checkOverdue);
  flag("farrier_idle_check_failed",
       "1 from a confirmed failure of an idle check until a later pass.", &Row::checkFailed);
  page.family("farrier_intake_step", "1 for the step that each node in intake is at.");
  for (const Row& row : rows) {
    if (row.intakeStep)
      page.add({{"node", row.node}, {"step", std::string(nameOf(*row.intakeStep))}}, 1);
  }
}

void addTwins(const std::vector<TwinRow>& twins, io::Metrics& page) {
  using Labels = io::Metrics::Labels;
  const auto family = [&](const char* name, const char* help, const auto& add) {
    page.family(name, help);
    for (const auto& [node, twin] : twins) add(Labels::value_type("node", node), twin);
  };
  family("farrier_node_power_watts",
         "A node's measured draw, the sum of its current power limits, and the sum of its default "
         "limits.",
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
  family("farrier_node_power_stale", "1 while a node's current power limits are unknown.",
         [&](const auto& node, const PowerTwin& twin) {
           page.add({node}, twin.agentReporting ? 0 : 1);
         });
  family("farrier_node_power_measured",
         "0 while a node's source of power data gives no measurement.",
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
              "The watts that a budget allows, its nodes' limits and draw, and the watts by which "
              "it is exceeded.");
  for (const auto& [name, budget] : budgets) {
    const PowerBudgetStatus& status = budget.status;
    if (status.nodes == 0) continue;
    page.add({{"budget", name}, {"kind", "allowed"}}, budget.watts);
    page.add({{"budget", name}, {"kind", "limit"}}, status.limitWatts);
    page.add({{"budget", name}, {"kind", "measured"}}, status.measuredWatts);
    page.add({{"budget", name}, {"kind", "short"}}, status.shortWatts);
  }
}

void addMaintenances(const Store& store, io::Metrics& page) {
  auto shown = store.cache<Maintenance>().objects();
  std::erase_if(shown, [](const Maintenance* each) { return each->status.endedAt.has_value(); });
  page.family("farrier_maintenance_phase",
              "1 for the phase of each Maintenance that has not ended.");
  for (const Maintenance* each : shown)
    page.add({{"maintenance", each->meta.name}, {"phase", std::string(nameOf(each->status.phase))}},
             1);
  page.family("farrier_maintenance_nodes", "The number of a Maintenance's nodes in each state.");
  for (const Maintenance* each : shown) {
    for (const auto& [state, nodes] : view::countsOf(each->status))
      page.add({{"maintenance", each->meta.name}, {"state", state}}, static_cast<double>(nodes));
  }
}

void addJobs(const Store& store, io::Metrics& page) {
  // Prometheus gives the labels job, namespace and pod to the target itself.
  page.family("farrier_job_stalled",
              "1 while a job is stalled. The rank is the odd one, if any is.");
  for (const std::string& name : store.stalledJobs()) {
    const JobRecordStatus job = store.unpack<JobRecord>(name)->status;
    const Stall& stall = job.stalls.back();
    page.add({{"job_namespace", job.ns},
              {"job_name", job.name},
              {"rank", stall.pod},
              {"node", stall.node}},
             1);
  }
}

void addRepairs(const Store& store, io::Metrics& page) {
  struct RepairRow {
    io::Metrics::Labels labels;
    Time begunAt;
    std::optional<Time> deadline;
  };
  std::vector<RepairRow> rows;
  for (const auto& [name, packed] : store.cache<Remediation>().all()) {
    const Remediation repair = packed.unpack();
    const RemediationStatus& status = repair.status;
    const auto begun = std::ranges::find(status.steps.rbegin(), status.steps.rend(), status.step,
                                         &TimelineEntry::name);
    if (!status.isOpen() || !status.isPastTaint() || begun == status.steps.rend()) continue;
    rows.push_back({{{"node", repair.spec.nodeName},
                     {"remediation", name},
                     {"step", std::string(nameOf(status.step))}},
                    begun->time,
                    status.deadline});
  }
  page.family("farrier_repair_step_timestamp_seconds",
              "When a tainted node's repair began its current step.");
  for (const RepairRow& row : rows) page.add(row.labels, row.begunAt);
  page.family("farrier_repair_step_deadline_timestamp_seconds",
              "When that step times out, and the repair goes on or ends.");
  for (const RepairRow& row : rows) {
    if (row.deadline) page.add(row.labels, *row.deadline);
  }
}

}  // namespace

std::string renderMetrics(const Store* store, Time now) {
  io::Metrics page;
  page.family("farrier_controller_leader", "1 on the replica that decides for the fleet.");
  page.add({}, store == nullptr ? 0 : 1);
  if (store == nullptr) return page.finish();

  std::vector<Row> rows;
  std::vector<TwinRow> twins;
  for (const auto& [name, packed] : store->cache<GpuNode>().all()) {
    const GpuNode gpuNode = packed.unpack();
    const GpuNodeStatus& status = gpuNode.status;
    if (!status.nodeDeletedAt && !status.isPowerOnly()) rows.push_back(rowOf(*store, gpuNode, now));
    if (status.power) twins.push_back({name, *status.power});
  }
  addNodes(rows, page);
  addFleet(*store, page);
  addTwins(twins, page);
  addBudgets(*store, page);
  addChecks(rows, page);
  addRepairs(*store, page);
  addMaintenances(*store, page);
  addJobs(*store, page);
  return page.finish();
}

}  // namespace farrier::controller
