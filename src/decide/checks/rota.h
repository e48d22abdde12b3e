#pragma once

#include <set>

#include "decide/decision.h"

namespace farrier::decide {

/// Whose turn it is for a burn-in or an idle check, and who is paired with whom. Like the Ledger,
/// it is built from stored objects alone and kept node by node.
class Rota {
 public:
  /// Each returns the nodes that may now be able to move on.
  std::vector<std::string> record(const Snapshot& snapshot);
  /// Counts what `decision` is about to take, until the node's next decision.
  std::vector<std::string> claim(const Snapshot& snapshot, const Decision& decision);

  [[nodiscard]] TestLoad load(const std::string& node) const;
  /// The nodes that run an idle check, in every pool.
  [[nodiscard]] const std::set<std::string>& checking() const { return checking_; }

 private:
  /// What one node's status comes to.
  struct Place {
    /// Empty for a node that neither runs a test nor waits for one.
    std::string line;
    std::int64_t room = 0;
    bool runs = false;
    bool isCheck = false;
    /// The earliest is first in line.
    Time rank;

    /// The policy under which it is, or is to be, a partner for fabric tests.
    std::string delivery;
    std::optional<Partner> partner;
    /// It has passed and waits for approval, so no other partner is news to it.
    bool onlyListens = false;
    /// The partner that a person has named for it.
    std::optional<Partner> guest;
    /// The node that it has chosen, and the test with which that is to listen.
    std::string peer;
    std::string listener;

    bool operator==(const Place&) const = default;
  };

  struct Entry {
    Place stored;
    std::optional<Place> claimed;

    [[nodiscard]] const Place& counted() const { return claimed ? *claimed : stored; }
  };

  struct Line {
    std::int64_t running = 0;
    std::set<std::pair<Time, std::string>> waiting;
  };

  struct Delivery {
    std::int64_t toCome = 0;
    std::int64_t pairs = 0;
    std::set<std::string> partners;
  };

  static Place placeOf(const Snapshot& snapshot, const GpuNodeStatus& status);
  static Place placeInIntake(const Snapshot& snapshot, const Intake& intake);
  std::vector<std::string> replace(const std::string& node, Entry entry);
  void count(const std::string& node, const Place& place, bool present);
  [[nodiscard]] std::vector<std::string> nextInLine(const Place& place) const;

  std::map<std::string, Entry> entries_;
  std::map<std::string, Line> lines_;
  std::map<std::string, Delivery> deliveries_;
  /// By the node that listens.
  std::map<std::string, std::string> listeners_;
  std::set<std::string> checking_;
};

}  // namespace farrier::decide
