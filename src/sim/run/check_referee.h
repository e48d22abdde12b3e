#pragma once

#include "sim/run/referee.h"

namespace farrier::sim {

/// Checks intake and idle checks against the safety rules. Referee does the same for repairs.
class CheckReferee {
 public:
  CheckReferee(Cluster& cluster, const std::deque<Server>& servers, Referee& referee);

  void onTestEnded(const Server& server, const GpuTestSpec& test, bool passed);
  /// Notes that there may be no leading controller for `length`, and then until the Lease expires.
  void onOutage(Duration length);

 private:
  struct History {
    /// How often its GPU had been replaced when it last passed a burn-in.
    std::optional<std::int64_t> burntInAt;
    std::int64_t failedChecks = 0;
    /// It had a fault that one of its FabricTests could find.
    bool couldFailFabric = false;
    Time busyAt;
    std::optional<Time> strayFrom;
    /// When its idle check began to block a job.
    std::optional<Time> blockingFrom;
  };

  void onWrite(const sandbox::ApiServer::Change& change, std::string_view writer,
               std::string_view subresource);
  void followPods();
  void checkNewCheck(const Pod& pod, JsonView json);
  void checkTaint(const Node& before, const Node& after);
  void checkGpuNode(const GpuNodeStatus& before, const GpuNode& after);
  void checkFabricTest(const FabricTestStatus& before, const FabricTest& after);
  void checkPeriodically();
  [[nodiscard]] bool isIdleCheck(const Pod& pod) const { return idlePods_.contains(pod.meta.uid); }

  Cluster& cluster_;
  const std::deque<Server>& servers_;
  Referee& referee_;
  std::map<std::string, History> nodes_;
  std::set<std::string> idlePods_;
  Time stableFrom_;
  /// The last valid version of the policy.
  FleetPolicy policy_;
};

}  // namespace farrier::sim
