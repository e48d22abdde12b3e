#pragma once

#include "agent/energy_meter.h"
#include "agent/host_agent.h"
#include "agent/metrics.h"
#include "agent/power_enforcer.h"
#include "agent/rank_watcher.h"
#include "agent/recall.h"
#include "agent/reporter.h"
#include "kube/cache.h"

namespace farrier::agent {

/// Watches one host for a cluster. It writes the host's NodeReport, and carries out the
/// controller's orders.
class Agent {
 public:
  Agent(kube::Client& client, const io::ProcessRunner& runProcess, const Options& options,
        Watch watch);

  [[nodiscard]] bool isReady() const { return reporter_.hasReported() && gpuNodes_.synced(); }
  [[nodiscard]] const Observer& observer() const { return observer_; }
  [[nodiscard]] ClusterView clusterView() const;
  [[nodiscard]] const Usage& usage() const { return usage_; }

 private:
  void recoverState();
  void onGpuNodeListed();
  void takeGpuNode(const GpuNode* stored);
  void takeNode(const Node* node);
  void report();
  [[nodiscard]] NodeReportStatus currentStatus() const;

  io::Loop& loop_;
  log::Complaints complaints_;
  std::vector<std::string> unclaimed_;
  std::int64_t sampleJudged_ = 0;
  Usage usage_;
  Reporter reporter_;
  HostAgent host_;
  Observer& observer_ = host_.observer();
  PowerEnforcer power_{loop_, observer_};
  EnergyMeter energy_;
  RankWatcher ranks_;
  bool keepsOffDrivers_ = false;
  kube::Cache<Node> nodes_;
  kube::Cache<GpuNode> gpuNodes_;
  kube::Cache<Pod> pods_;
  /// Set only if the state has to be recovered from the last NodeReport.
  std::optional<LastReport> lastReport_;
  /// No report goes out before the sample with this number.
  std::int64_t firstReportedSample_ = 0;
};

}  // namespace farrier::agent
