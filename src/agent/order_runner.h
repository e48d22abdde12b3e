#pragma once

#include "agent/evidence_collector.h"
#include "decide/repair/order_check.h"

namespace farrier::agent {

struct Options {
  std::string nodeName;
  /// These are run by /bin/sh.
  std::string rebootCommand;
  std::string resetCommand;
  /// Each check changes nothing, and fails if its command would fail.
  std::string rebootCheck;
  std::string resetCheck;
  /// Starts again what an interrupted reset left stopped.
  std::string resetUndo;
  /// Leaves files in $FARRIER_EVIDENCE before a remedy.
  std::string evidenceCommand;
  /// The host's root folder, under which evidence is saved. If it is empty, no evidence is saved.
  io::Path evidenceRoot;
};

/// Reads what the last check before an order needs, with no cache. The report is left to the
/// caller.
using ReadOrderFacts = std::function<io::Handle(
    const Order& order, std::function<void(Result<decide::OrderCheckInputs>)> done)>;

/// Carries out each order at most once: its id reaches the disk before the command starts.
class OrderRunner {
 public:
  /// `currentStatus` gives the report as it would be written now.
  OrderRunner(io::Loop& loop, log::Complaints& complaints, io::ProcessRunner runProcess,
              ReadOrderFacts readFacts, Observer& observer, EvidenceCollector& evidence,
              Options options, std::function<NodeReportStatus()> currentStatus);

  /// Takes the GpuNode's current orders, which replace any earlier ones.
  void consider(const GpuNode& gpuNode);
  [[nodiscard]] std::vector<OrderResult> results() const;

 private:
  void check();
  void decide();
  [[nodiscard]] std::string whyUnable() const;
  [[nodiscard]] bool noteStart();
  void reboot();
  void reset();
  void noteEnd(const std::string& orderId, OrderOutcome outcome, std::string_view why = {});
  void decline(OrderOutcome outcome, std::string why);

  io::Loop& loop_;
  log::Complaints& complaints_;
  io::ProcessRunner runProcess_;
  ReadOrderFacts readFacts_;
  Observer& observer_;
  EvidenceCollector& evidence_;
  Options options_;
  std::function<NodeReportStatus()> currentStatus_;

  Order order_;
  std::vector<FaultOverride> overrides_;
  decide::OrderCheckInputs facts_;
  Duration checkBeganAt_{};
  std::optional<OrderResult> declined_;
  bool resetting_ = false;
  io::Handle checking_;
  io::Handle rebootCommand_;
  io::Handle resetCommand_;
};

}  // namespace farrier::agent
