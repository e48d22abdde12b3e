#pragma once

#include "agent/log_follower.h"
#include "agent/order_runner.h"
#include "agent/reporter.h"
#include "kube/cache.h"

namespace farrier::agent {

struct Options {
  std::string nodeName;
  io::Path hostRoot = "/";
  /// Run by /bin/sh.
  std::string rebootCommand;
};

/// All that the agent takes from the world outside its host root.
struct Services {
  kube::Client& client;
  io::ProcessRunner runProcess;
  WatchReadable watchReadable;
};

/// Reads one host, reports on it and carries out its orders, for as long as it lives.
class Agent {
 public:
  Agent(const Services& services, Options options, const host::RuleBook& rules, StateFile file);

  [[nodiscard]] bool isReady() const { return reporter_.hasReported() && records_.synced(); }

 private:
  void tick();
  void takeRecord(const GpuNode* record);
  void publish();
  void save();

  io::Loop& loop_;
  Options options_;
  StateFile file_;
  log::Complaints complaints_;
  Result<std::vector<Gpu>> gpus_;
  Duration nextInventory_{};
  AgentState saved_;
  Reporter reporter_;
  LogFollower follower_;
  OrderRunner orders_;
  kube::Cache<GpuNode> records_;
  io::Handle ticker_;
  io::Handle saving_;
};

}  // namespace farrier::agent
