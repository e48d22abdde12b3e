#pragma once

#include <set>

#include "decide/limits/claims.h"

namespace farrier::decide {

/// Gives out the slots for burn-ins and idle checks, and knows which nodes can share a
/// FabricTest. Like DisruptionBudgets, it counts stored objects and claims, one node at a time.
class TestScheduler {
 public:
  /// Each returns the nodes that may now be able to move on.
  std::vector<std::string> observe(const Snapshot& snapshot);
  std::vector<std::string> claim(const std::string& node, const Claims& claims);

  [[nodiscard]] TestAvailability load(const std::string& node) const;
  /// The nodes whose test must give way to jobs, in every pool.
  [[nodiscard]] const std::set<std::string>& checking() const { return checking_; }

 private:
  struct Entry {
    TestSlotUsage stored;
    std::optional<TestSlotUsage> claimed;

    [[nodiscard]] const TestSlotUsage& counted() const { return claimed ? *claimed : stored; }
  };

  struct TestQueue {
    std::int64_t running = 0;
    std::set<std::pair<Time, std::string>> waiting;
  };

  /// The nodes in one policy's intake, or its idle nodes.
  struct FabricGroup {
    std::int64_t toCome = 0;
    std::int64_t inTest = 0;
    std::set<std::string> peers;
    std::set<std::string> waiting;
  };

  std::vector<std::string> replace(const std::string& node, Entry entry);
  void count(const std::string& node, const TestSlotUsage& usage, bool present);
  [[nodiscard]] std::vector<std::string> nextInQueue(const TestSlotUsage& usage) const;

  std::map<std::string, Entry> entries_;
  std::map<std::string, TestQueue> queues_;
  std::map<std::string, FabricGroup> groups_;
  std::set<std::string> checking_;
};

}  // namespace farrier::decide
