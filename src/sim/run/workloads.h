#pragma once

#include "sim/run/server.h"

namespace farrier::sim {

using Servers = std::deque<Server>;

/// Simulates the scheduler, the kubelets' pods and Argo's controller, and keeps every node that is
/// in service busy with two jobs and a service.
class Workloads {
 public:
  /// Called when a GPU test has run to its end.
  using OnResult = std::function<void(const Server&, const GpuTestSpec&, bool passed)>;

  Workloads(Cluster& cluster, Servers& servers, OnResult onResult);

  /// If true, the nodes run only the jobs that are given to `submit`.
  bool onlySubmitted = false;
  /// If true, a job has two nodes and runs for an hour at most. Otherwise it has them all.
  bool smallJobs = false;
  /// Submits a job for a whole node, to a scheduler that never preempts.
  void submit(const Vendor& vendor, Duration length);

  /// Adds a pod that tolerates every taint, in the namespace "default".
  void addLatePod(const Server& server);
  /// Binds a job's pod, as a scheduler would that chose the node before it was tainted.
  void bindLate(Server& server);
  /// For a while, a controller replaces its pod on the node at once. The pod tolerates every
  /// taint, or else names its node and so needs no binding.
  void addReturningPod(const Server& server, bool namesNode, Duration length);
  /// Looks at every pod again soon.
  void wake();

 private:
  void reconcile();
  void fill(Server& server);
  /// Whether the chart's admission policy would refuse to bind a pod to this node.
  [[nodiscard]] bool isFenced(const Server& server) const;
  void recreateReturningPod(const Server& server);
  void followRestore(const sandbox::ApiServer::Change& change);
  void follow(const Pod& pod, Server& server);
  void runWork(const Meta& pod, Server& server);
  void runTest(const Pod& pod, Server& server);
  void endTest(const Meta& pod, const Server& server, const GpuTestSpec& test, bool survived);
  [[nodiscard]] BurnReport reportOf(const Server& server, const GpuTestSpec& test) const;
  [[nodiscard]] BurnReport reportOfCollective(const Server& server, const FabricSeat& seat) const;
  void schedule();
  [[nodiscard]] bool hasGpuPod(const Server& server) const;
  void runWorkflow(const Meta& workflow);
  std::string addPod(const Server& server, const std::string& ns, const std::string& job, int gpus);
  /// Runs `task` only once for each `key`, which names a pod and a step in its life.
  void once(const std::string& key, Duration delay, io::Task task);

  Cluster& cluster_;
  Servers& servers_;
  OnResult onResult_;
  struct Submitted {
    Meta pod;
    const Vendor* vendor = nullptr;
    Duration length{};
  };
  std::vector<Submitted> unplaced_;
  struct ReturningPod {
    bool namesNode = false;
    Time until;
  };
  std::map<std::string, ReturningPod> returningPods_;
  /// The nodes whose pod has begun to run, by the trial's meeting.
  std::map<std::string, std::set<std::string>> meetings_;
  std::int64_t podsAdded_ = 0;
  std::set<std::string> underWay_;
  io::Handle due_;
};

}  // namespace farrier::sim
