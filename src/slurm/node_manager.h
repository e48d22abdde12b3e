#pragma once

#include "decide/repair/order_check.h"
#include "io/backoff.h"
#include "io/log.h"
#include "model/agent_state.h"
#include "slurm/limits.h"
#include "slurm/node_host.h"
#include "slurm/objects.h"

namespace farrier::slurm {

/// Does for one Slurm node what the controller does for a cluster: it gives `decide::decideNode` a
/// snapshot, and carries out the effect. Each turn begins with a read from slurmctld, and ends at
/// its first command. So nothing is decided from a cache, or while slurmctld cannot be reached.
class NodeManager {
 public:
  struct Options {
    std::string node;
    Files files;
    std::string burnProgram = "farrier-burn";
    /// The user that the agent runs as.
    std::int64_t user = 0;
    /// The least time between reads while nothing is under way.
    Duration interval = 10s;
  };
  struct Hooks {
    /// What the agent would report now.
    std::function<NodeReportStatus()> report;
    std::function<const AgentState&()> state;
    /// Gives the agent the node's note. It returns false while the agent recovers a lost state.
    std::function<bool(const std::optional<Note>&)> recall;
    /// Called when the GpuNode, and so perhaps its orders, has been stored.
    std::function<void(const GpuNode&)> onGpuNode;
  };

  NodeManager(io::Loop& loop, io::ProcessRunner run, NodeHost& host, NodeRecord record,
              Options options, Hooks hooks);

  /// Takes a turn now, or as soon as the present one has ended. There is none before the first
  /// call.
  void wake();
  /// Reads from Slurm what the agent's last check before an order needs.
  io::Handle readFacts(std::function<void(Result<decide::OrderCheckInputs>)> done);

  [[nodiscard]] const NodeRecord& record() const { return record_; }
  /// Calls `look` with the node as it was last read, and with the present report.
  void visit(const std::function<void(const decide::Snapshot&)>& look);

 private:
  struct Turn;

  void read();
  void begin(Cluster cluster);
  /// Returns false if the turn has ended.
  bool step(Turn& turn);
  bool carryOut(Turn& turn, const decide::Decision& decision);
  void rest(Duration length);
  void retry(const Error& error);
  [[nodiscard]] Duration pollInterval(std::size_t nodes) const;
  bool store(NodeRecord next);
  /// Ends the turn with the command. `then` takes what it printed, and the next turn follows.
  void run(const io::Command& command, std::function<void(const Result<std::string>&)> then);

  [[nodiscard]] Policies policiesFor(const SlurmNode& node);
  bool updateSlurm(const Turn& turn, const decide::Snapshot& snapshot, const Plan& plan);
  bool cancelReboot(const Turn& turn, const decide::Snapshot& snapshot);
  bool tellJobs(const Turn& turn, decide::Snapshot snapshot, const decide::Decision& decision);
  bool evict(const Turn& turn, const decide::Evict& eviction);

  void followRuns(NodeRecord& record, const std::vector<SlurmJob>& jobs);
  bool startRun(const decide::StartTestPod& start);
  bool stopRun(const Meta& pod);

  io::Loop& loop_;
  io::ProcessRunner run_;
  NodeHost& host_;
  NodeRecord record_;
  Options options_;
  Hooks hooks_;
  log::Complaints complaints_{loop_};
  Time startedAt_ = loop_.now();
  SlurmNode node_{.name = options_.node};
  std::map<std::string, decide::PodRequestResult> attempts_;

  struct Child {
    io::Handle process;
    std::optional<int> exitCode;
  };
  /// By the name of the test.
  std::map<std::string, Child> children_;

  /// A read or a command is under way, or the wait after a failed one.
  bool isBusy_ = false;
  bool isWanted_ = false;
  io::Backoff backoff_{200ms, 30s};
  io::Handle step_;
};

}  // namespace farrier::slurm
