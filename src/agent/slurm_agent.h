#pragma once

#include "agent/host_agent.h"
#include "agent/metrics.h"
#include "slurm/findings.h"
#include "slurm/node_manager.h"

namespace farrier::agent {

/// Watches one host of a Slurm cluster, and makes that node's decisions itself.
class SlurmAgent {
 public:
  /// `publish` is called after each sample and each change to the faults.
  SlurmAgent(io::Loop& loop, const io::ProcessRunner& runProcess, const Options& options,
             Watch watch, slurm::NodeHost& host, slurm::NodeRecord record,
             slurm::NodeManager::Options slurm, std::function<void(slurm::Findings)> publish);

  [[nodiscard]] const Observer& observer() const { return host_.observer(); }
  [[nodiscard]] ClusterView clusterView() const { return {.overrides = host_.overrides()}; }

 private:
  void onChange();
  bool recall(const std::optional<slurm::Note>& note);
  void take(const GpuNode& gpuNode);

  io::Loop& loop_;
  log::Complaints complaints_{loop_};
  std::function<void(slurm::Findings)> publish_;
  std::int64_t sampleJudged_ = 0;
  /// No decision is made before the sample with this number.
  std::int64_t firstDecidedSample_ = 0;
  std::vector<std::string> unclaimed_;
  /// The part of the report that the last turn was woken for.
  std::optional<NodeReportStatus> urgent_;
  HostAgent host_;
  slurm::NodeManager manager_;
  io::Handle taking_;
};

}  // namespace farrier::agent
