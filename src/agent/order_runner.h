#pragma once

#include "decide/repair/order_check.h"
#include "host/state_file.h"
#include "io/log.h"
#include "kube/client.h"

namespace farrier::agent {

/// Carries out a reboot order at most once: its id reaches the disk before the command starts.
class OrderRunner {
 public:
  OrderRunner(kube::Client& client, log::Complaints& complaints, io::ProcessRunner runProcess,
              host::StateFile& file, std::string nodeName, std::string rebootCommand,
              io::Task onResult);

  /// Takes the orders that now stand, in place of any before.
  void consider(const std::vector<Order>& orders);

  [[nodiscard]] std::vector<OrderResult> results() const;

 private:
  template <class T>
  void read(const std::string& fieldSelector, std::function<void(T)> keep, io::Task then);
  void check();
  void decide();
  void reboot();
  void commandEnded(const std::string& orderId, const Result<io::Exit>& exit);
  void decline(OrderOutcome outcome, std::string why);

  kube::Client& client_;
  log::Complaints& complaints_;
  io::ProcessRunner runProcess_;
  host::StateFile& file_;
  std::string nodeName_;
  std::string rebootCommand_;
  io::Task onResult_;
  Order order_;
  decide::OrderFacts facts_;
  std::optional<OrderResult> declined_;
  io::Handle checking_;
  io::Handle command_;
};

}  // namespace farrier::agent
