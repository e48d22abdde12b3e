#pragma once

#include "sim/run/server.h"

namespace farrier::sim {

using Servers = std::deque<Server>;

/// Plays the scheduler, the kubelets' pods and Argo's controller, and keeps every node that is in
/// service busy with two jobs and a service.
class Workloads {
 public:
  using OnPass = std::function<void(const Server&)>;

  Workloads(Stage& stage, Servers& servers, OnPass onTestPassed);

  /// A pod that tolerates every taint, in the namespace "default".
  void addLatePod(const Server& server);

 private:
  void wake();
  void reconcile();
  void fill(Server& server);
  void follow(const Pod& pod, Server& server);
  void runTest(const Pod& pod, Server& server);
  void runWorkflow(const Meta& workflow);
  std::string addPod(const Server& server, const std::string& ns, const std::string& job, int gpus);
  /// Runs `task` once for each pod and stage of its life.
  void once(const std::string& key, Duration delay, io::Task task);

  Stage& stage_;
  Servers& servers_;
  OnPass onTestPassed_;
  std::int64_t podsAdded_ = 0;
  std::set<std::string> underWay_;
  io::Handle due_;
};

}  // namespace farrier::sim
