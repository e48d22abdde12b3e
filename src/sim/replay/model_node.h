#pragma once

#include <list>

#include "decide/decision.h"
#include "sandbox/virtual_time.h"
#include "sim/replay/replay.h"

namespace farrier::sim {

class ModelNode;

/// What the nodes of one replay share.
struct ReplayContext {
  Site site;
  const FleetPolicy* policy = nullptr;
  /// When the trace begins.
  Time origin;
  sandbox::VirtualTime time{0};
  Downtime downtime;
  std::function<void(ModelNode&)> onChange;

  [[nodiscard]] Time now() const { return origin + time.elapsed(); }
};

/// One node's objects as plain structs, and what its hardware, its job and the site's people do
/// about each of the controller's effects. With no API and no agent, a year of faults replays in a
/// second.
class ModelNode {
 public:
  ModelNode(ReplayContext& context, const std::string& name, std::size_t index);

  [[nodiscard]] const std::string& name() const { return node_.meta.name; }
  [[nodiscard]] bool isTainted() const { return node_.isTainted(); }
  decide::Snapshot snapshot();

  void addFault(const PastFault& fault);
  void apply(const decide::Effect& effect);
  void callPerson();
  /// If the node has just returned to service, adds its time out of service to the downtime.
  void account();

 private:
  struct Open {
    const PastFault* fault;
    /// When the fault last appeared. It appears again after each remedy that fails.
    Time shownAt;
  };

  void take(const decide::MarkNode& marks);
  void take(const decide::SetCondition& set);
  void take(const decide::WriteOrders& write);
  void take(const decide::Evict& evict);
  void take(const decide::StartTestPod& start);
  void take(const decide::SaveTestReport& keep);
  void take(const decide::LookUpBmc& wanted);
  void take(const decide::PowerCycle& cycle);
  /// A replay has no intake and no idle node.
  void take(const decide::Create<FabricTest>& /*create*/) {}
  /// Handles creations, status writes and deletions.
  template <class Effect>
  void take(const Effect& effect);
  template <class T>
  std::list<T>& all();

  void later(Duration delay, io::Task task);
  void treat(RemedyKind rung, const std::string& orderId);
  void showFaults();
  void startJob();
  void answerCall();

  ReplayContext& context_;
  /// How far into its length the node's first job is.
  Duration jobPhase_;
  std::int64_t made_ = 0;
  Node node_;
  NodeReport report_;
  std::tuple<std::list<GpuNode>, std::list<Remediation>, std::list<GpuTest>, std::list<Pod>>
      objects_;
  decide::ExternalResults external_;
  std::vector<Open> faults_;
  std::optional<Time> outSince_;
  std::optional<Time> evictedAt_;
  io::Handle jobEnd_;
  io::Handle answer_;
};

}  // namespace farrier::sim
