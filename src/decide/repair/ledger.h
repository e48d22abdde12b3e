#pragma once

#include <set>

#include "decide/decision.h"

namespace farrier::decide {

/// What one node takes from its pool's limits.
struct Standing {
  /// The policy's name; empty for a node in no pool.
  std::string pool;
  bool tainted = false;
  bool inRepair = false;
  /// When its oldest open fault began. Unset in quarantine, where the fault is a person's.
  std::optional<Time> faultSince;
  /// It may be waiting for others to make room.
  bool waiting = false;

  bool operator==(const Standing&) const = default;
};

Standing standingOf(const Snapshot& snapshot);

/// The count behind maxUnavailable, maxTainted and the breaker. It is built from stored objects
/// alone, so a new controller arrives at the same one, and is kept node by node, with no scan.
class Ledger {
 public:
  /// Each returns the nodes that may now have room, the longest waiting first.
  std::vector<std::string> record(const std::string& node, Standing standing);
  /// Counts what `decision` is about to take, until the node's next decision. A write that timed
  /// out may have landed, so its claim must outlast it.
  std::vector<std::string> claim(const std::string& node, const Decision& decision);

  [[nodiscard]] PoolLoad load(const std::string& node, const FleetPolicy& policy) const;

 private:
  struct Entry {
    Standing stored;
    bool claimsTaint = false;
    bool claimsSlot = false;

    [[nodiscard]] Standing counted() const;
  };

  struct Pool {
    std::int64_t size = 0;
    std::int64_t tainted = 0;
    std::int64_t inRepair = 0;
    std::multiset<Time> faults;
    std::set<std::pair<Time, std::string>> waiting;
  };

  std::vector<std::string> replace(const std::string& node, const Entry& entry);
  void count(const std::string& node, const Standing& standing, std::int64_t sign);

  std::map<std::string, Entry> entries_;
  std::map<std::string, Pool> pools_;
};

}  // namespace farrier::decide
