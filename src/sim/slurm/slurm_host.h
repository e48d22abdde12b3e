#pragma once

#include "agent/slurm_agent.h"
#include "sim/slurm/slurmctld.h"

namespace farrier::sim {

/// The disk and the processes of one simulated Slurm node. It copies what the agent stores into the
/// world's API server, where the referee reads it. No agent reads from there.
class SlurmHost final : public slurm::NodeHost {
 public:
  SlurmHost(World& world, Slurmctld& slurmctld, Server& server);

  /// The disk is lost, and the agent crashes.
  void loseRecord();
  void showReport();
  /// While an agent is down, nobody acts on its repair's deadline, and its slot lapses.
  void showLapse();

  const Result<slurm::Policies>& policies() override;
  Result<> save(const slurm::NodeRecord& record) override;
  Result<io::Handle> start(const io::Command& command, const io::Path& log,
                           std::function<void(int exitCode)> done) override;
  std::string read(const io::Path& /*file*/) override { return result_; }

 private:
  std::shared_ptr<void> startAgent(io::Loop& loop, const io::ProcessRunner& runOnServer,
                                   agent::Watch watch);
  void showStatus(const Resource& kind, const std::string& name, const Json& status);

  World& world_;
  Slurmctld& slurmctld_;
  Server& server_;
  std::string disk_;
  std::string result_;
  Result<slurm::Policies> policies_;
  NodeReportStatus report_;
  /// The status that was last shown, by the object's kind and name.
  std::map<std::string, std::string> shown_;
};

}  // namespace farrier::sim
