#pragma once

#include <map>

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

  /// The addresses at which a GPU is expected.
  std::vector<std::string> knownGpus;
  // The rest is of this boot only.
  std::vector<std::string> portsSeenUp;
  std::optional<std::int64_t> mostPortsUp;
  /// The last value of some error counters, and how far each has risen.
  std::map<std::string, double> counterValues;
  std::map<std::string, double> counterRises;

  bool operator==(const AgentState&) const = default;
};

}  // namespace farrier
