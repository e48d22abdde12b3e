#pragma once

#include "decide/maintenance/roll.h"

namespace farrier::decide {

/// Moves the nodes of one running Maintenance between `waiting`, `turns` and the lists of ended
/// work.
class Turns {
 public:
  Turns(const Maintenance& maintenance, const MaintenanceInputs& inputs, MaintenanceStatus& status,
        Time now);

  /// Ends the turns whose work has ended, or whose nodes cannot have it now.
  void collect();
  /// Ends the turns whose work has not begun.
  void takeBack();
  /// Gives new turns, and lets as many nodes be drained as the Maintenance allows.
  void give();

  /// What is being done or waited for, as a sentence. It may be empty.
  [[nodiscard]] std::string activity() const;
  [[nodiscard]] std::optional<Time> nextDeadline() const;

 private:
  /// In the order in which nodes are taken.
  enum class Load : std::uint8_t { Idle, Busy, RunsRestartedJob };

  [[nodiscard]] Load loadOf(const Candidate& candidate) const;
  [[nodiscard]] bool isWorking(const std::string& node) const;
  [[nodiscard]] bool canBeDrained(const MaintenanceTurn& turn) const;
  bool fileIfEnded(const std::string& node, Candidate::State state);
  void endTurnsIf(const std::function<bool(const Candidate&)>& isOver);
  /// Returns the names of those that were not known.
  std::vector<std::string> noteJobsOf(const Candidate& candidate);
  void lookAtWaiting();
  void sortWaiting();
  void begin(const std::string& node);
  void beginNodesOf(const std::vector<std::string>& jobs);
  void beginNext();
  void beginNodesInWork();
  void allowDrains();

  const MaintenanceInputs& inputs_;
  MaintenanceStatus& status_;
  Time now_;
  std::int64_t limit_;
  std::map<std::string, Candidate> seen_;
  std::map<std::string, KnownJob> jobs_;
};

}  // namespace farrier::decide
