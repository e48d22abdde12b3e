#pragma once

#include "io/backoff.h"
#include "io/log.h"
#include "kube/transport.h"
#include "view/action_items.h"

namespace farrier::controller {

/// Tells a URL when something begins to need a person, and when that is over. It works from what is
/// true now, and not from a queue of events. A notification is stored before it is sent and stays
/// stored until its end has been sent, so a crash can repeat a message but cannot lose one.
class Webhook {
 public:
  /// Gives all but the nodes. The result is unset until the controller has read the cluster.
  using FleetSource = std::function<std::optional<view::Fleet>()>;

  /// The URL is a secret, and is never logged. `store` is called while `notifications()` differs
  /// from what the FleetState has.
  Webhook(io::Loop& loop, log::Complaints& complaints, const kube::Dial& dial,
          const std::string& url, FleetSource fleet, io::Task store);

  /// Call this when a node changes. The pointers may be null.
  void observe(const std::string& node, const GpuNode* gpuNode, const FleetPolicy* policy);

  /// What the FleetState should have. Unset until the stored ones have been read.
  [[nodiscard]] const std::optional<std::vector<Notification>>& notifications() const {
    return notifications_;
  }

 private:
  using Items = std::map<std::string, view::ActionItem>;

  void poll();
  void pollAfter(Duration delay);
  void send(const Notification& notification, const view::ActionItem* item);
  void sent(const std::string& key, bool isOver, const Result<kube::Response>& response);

  io::Loop& loop_;
  log::Complaints& complaints_;
  std::unique_ptr<kube::Transport> transport_;
  FleetSource fleet_;
  io::Task store_;
  /// By node.
  Items nodeItems_;
  std::optional<std::vector<Notification>> notifications_;
  /// The failures since the last success.
  std::size_t failures_ = 0;
  io::Backoff backoff_{1s, 1min};
  io::Handle step_;
};

}  // namespace farrier::controller
