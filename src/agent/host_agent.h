#pragma once

#include "agent/command_checks.h"
#include "agent/order_runner.h"

namespace farrier::agent {

/// The part of an agent that is the same under Kubernetes and under Slurm. It watches the host,
/// keeps evidence and carries out orders.
class HostAgent {
 public:
  HostAgent(io::Loop& loop, log::Complaints& complaints, const io::ProcessRunner& runProcess,
            const Options& options, Watch watch, ReadOrderFacts readFacts, io::Task onChange);

  [[nodiscard]] Observer& observer() { return observer_; }
  [[nodiscard]] const Observer& observer() const { return observer_; }
  [[nodiscard]] const std::vector<FaultOverride>& overrides() const { return overrides_; }

  /// Takes the GpuNode's orders, overrides and dismissals. Call `Observer::changed` afterwards.
  void take(const GpuNode& gpuNode);
  /// Call this after each change to the faults.
  void keepEvidence() { evidence_.watch(overrides_); }
  /// The report, less what only a caller with the node's pods or power order knows.
  [[nodiscard]] NodeReportStatus status() const;

 private:
  bool canReset_;
  std::vector<FaultOverride> overrides_;
  Observer observer_;
  CommandChecks checks_;
  EvidenceCollector evidence_;
  OrderRunner orders_;
};

}  // namespace farrier::agent
