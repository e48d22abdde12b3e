#pragma once

#include "model/node_report.h"

namespace farrier {

/// What an agent keeps on its host across restarts and reboots.
struct AgentState {
  static constexpr std::int64_t kVersion = 1;

  std::int64_t version = 0;
  std::string bootId;
  /// The last record of this boot's log that `faults` accounts for.
  std::optional<std::int64_t> cursor;
  std::vector<Fault> faults;
  /// Orders that must never be carried out again.
  std::vector<OrderResult> orders;
  /// A boot in which `orders` was lost, so that no order can be known to be new.
  std::string ordersLostInBoot;

  bool operator==(const AgentState&) const = default;
};

}  // namespace farrier
