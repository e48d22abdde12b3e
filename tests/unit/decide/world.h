#pragma once

#include <list>
#include <set>

#include "decide/limits/power_allocator.h"
#include "decide/node.h"
#include "support/helpers.h"
#include "support/manual_loop.h"

namespace farrier::testing {

/// One node with two GPUs and a job, under a policy in mode Auto. It applies each decision, and
/// fails the test on any that breaks a safety rule. The kubelet and the agent do only what the
/// test tells them to.
class World : public ::testing::Test {
 protected:
  World();

  /// Decides until there is nothing to write.
  void settle();
  /// Applies one decision; false if it had no effect.
  bool step();
  /// Moves time on, deciding only when a decision asked to be woken, with a live agent.
  void pass(Duration duration);

  void fault(const std::string& code = "Xid79", Action action = Action::Reboot);
  void setCondition(const std::string& status, const std::string& type = "AMDGPUUnhealthy");
  Pod& addPod(const std::string& name);
  void stopEvictedPods();
  void agentSays(OrderOutcome outcome);
  /// Ends the reset that was ordered, which closes the faults that call for one.
  void finishReset();
  void label(std::string_view key) { node.value().labels[std::string(key)] = "true"; }
  void resume() { remediations.back().spec.resumed = repair().person.pauses; }
  void expectPaused(const std::string& reasonPart);
  void reboot();
  void endTestPod(const std::string& message = std::string(kBothPassed),
                  PodPhase phase = PodPhase::Succeeded);
  void personUntaints();
  /// Plays the kubelet and the agent until the repair is at `step`.
  void runTo(Step step);

  decide::Snapshot snapshot() const;
  const RemediationStatus& repair() const { return remediations.back().status; }
  NodePhase phase() const { return gpuNode.value().status.phase; }
  bool tainted() const { return node.value().isTainted(); }
  bool ordered() const { return !gpuNode.value().spec.orders.empty(); }
  bool fenced() const { return gpuNode.value().spec.fenced; }
  RemediationPolicy& rules() { return policy.value().remediation; }
  void expectQuarantined(const std::string& reasonPart);

  static constexpr std::string_view kBothPassed =
      R"({"verdict": "Passed", "gpus": [{"id": "0", "verdict": "Passed"}, {"id": "1", "verdict": "Passed"}]})";

  /// A report in which the first GPU has failed this test.
  static std::string failureOf(std::string_view test);

  Time now = kEpoch;
  std::optional<Node> node;
  std::optional<NodeReport> report;
  std::optional<FleetPolicy> policy;
  std::optional<GpuNode> gpuNode;
  std::list<Remediation> remediations;
  std::list<GpuTest> tests;
  std::list<Pod> pods;
  std::map<std::string, DaemonSet> daemonSets;
  decide::OtherNodesUsage pool{.size = 10};
  decide::TestAvailability testAvailability{.hasSlot = true};
  std::optional<decide::PendingJob> waiting;
  std::list<FabricTest> fabricTests;
  std::optional<decide::Suspicion> suspicion;
  Time controllerStartedAt;
  /// By serial.
  std::map<std::string, GpuHistory> histories;
  FleetState fleet;
  bool agentAlive = true;
  decide::PowerBudgets budgets;
  decide::PowerMeasurement fromPrometheus;
  /// Whether the agent carries out each power order at once.
  bool agentSetsCaps = true;
  /// What the BMC and Argo answer, and the Workflow as Argo has it.
  decide::ExternalCallResult bmc{decide::ExternalCallResult::Answer::Yes};
  decide::ExternalCallResult workflowTemplate{decide::ExternalCallResult::Answer::Yes};
  decide::WorkflowState workflow{.missing = true};
  decide::ExternalResults external;
  int powerCycles = 0;
  std::vector<decide::StartWorkflow> workflowsStarted;
  /// If set, every eviction is refused with this.
  std::string budget;

  std::map<std::string, ReportMonth> reportMonths;

  std::vector<decide::Notice> notices;
  std::vector<std::string> evicted;
  std::vector<decide::StartTestPod> testPods;
  std::set<std::string> orderIds;
  int nodeWrites = 0;
  int writes = 0;
  decide::Decision last;

 private:
  void apply(const decide::MarkNode& marks);
  void apply(const decide::SetCondition& set);
  void apply(const decide::WriteOrders& write);
  void apply(const decide::FlagUnknownValue& flag);
  void apply(const decide::WritePowerOrder& write);
  void apply(const decide::Evict& evict);
  void apply(const decide::StartTestPod& start);
  void apply(const decide::SaveTestReport& keep);
  void apply(const decide::LookUpBmc& wanted);
  void apply(const decide::PowerCycle& cycle);
  void apply(const decide::LookUpWorkflowTemplate& wanted);
  void apply(const decide::StartWorkflow& start);
  void apply(const decide::WorkflowRequest& steer);
  void apply(const decide::StopWorkflow& stop);
  void apply(const decide::UpdateGpuRecords& update);
  void apply(const decide::WriteReportMonth& write);
  void apply(const decide::Delete<ReportMonth>& deletion);
  /// The tests of planned work and of platforms need a whole fleet, and are in unit/sim.
  template <class Effect>
  void apply(const Effect& /*effect*/) {
    throw std::runtime_error("this world has no platform, and runs no pod for a Maintenance");
  }
  void apply(const decide::Delete<Node>& deletion);
  const decide::NodePowerState* planPower();
  void expectDrained() const;
  template <class T>
  void apply(const decide::Create<T>& create);
  template <class T>
  void apply(const decide::WriteStatus<T>& write);
  template <class T>
  void apply(const decide::Delete<T>& deletion);
  template <class T>
  auto& all();
  void expectPermitted() const;

  std::map<std::string, decide::PodRequestResult> attempts_;
  decide::PowerAllocator power_;
  int serial_ = 0;
};

}  // namespace farrier::testing
