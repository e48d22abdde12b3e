#pragma once

#include "io/backoff.h"
#include "io/log.h"
#include "kube/client.h"
#include "model/agent_state.h"
#include "model/usage.h"

namespace farrier::agent {

/// The part of the status that decisions act on. The rest may change too often to pass on at once.
NodeReportStatus urgentPartOf(NodeReportStatus status);

/// Keeps the node's NodeReport current. A change that the controller acts on is sent at once.
/// Changes to counts alone are sent less and less often, so a storm of one fault costs only a few
/// writes.
class Reporter {
 public:
  /// Each report includes the value that `usage` has when the report is sent.
  Reporter(kube::Client& client, log::Complaints& complaints, std::string nodeName,
           const Usage& usage)
      : client_(client), complaints_(complaints), nodeName_(std::move(nodeName)), usage_(usage) {}

  /// `memory` is the copy of the agent's state from when `status` was made. It is sent with each
  /// report.
  void update(NodeReportStatus status, AgentState memory);
  /// Call this when the API server may have lost the last report.
  void sendAgain();

  [[nodiscard]] bool hasReported() const { return stored_.has_value(); }

 private:
  void schedule();
  void sendAt(Duration due);
  void send();
  void sent(const kube::Reply& reply, const NodeReportStatus& status);

  kube::Client& client_;
  log::Complaints& complaints_;
  std::string nodeName_;
  const Usage& usage_;
  /// The pods that used VRAM in the last report, and whether each had spilled.
  std::map<std::string, bool> holders_;
  NodeReportStatus wanted_;
  AgentState memory_;
  std::optional<NodeReportStatus> stored_;
  Duration storedAt_{};
  Duration countDelay_ = 1s;
  /// Unset while a write, or the wait to repeat a failed one, is under way.
  std::optional<Duration> due_ = Duration::max();
  io::Backoff backoff_{200ms, 10s};
  io::Handle step_;
};

}  // namespace farrier::agent
