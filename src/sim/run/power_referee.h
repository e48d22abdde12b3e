#pragma once

#include "sim/run/world.h"

namespace farrier::sim {

/// Holds the servers' true limits to the budgets, and shares no code with the plan. It checks that
/// no raise takes a budget over, and that one which is over comes down in the stated time.
class PowerReferee {
 public:
  explicit PowerReferee(World& world);

 private:
  struct Sums {
    double limits = 0;
    /// With every server that obeys at its lowest.
    double least = 0;
  };

  void patrol();
  void observe();
  void checkRaise(const Server& server, double watts);
  [[nodiscard]] bool obeys(const Server& server) const;
  [[nodiscard]] bool covers(const PowerBudget& budget, const Server& server) const;
  [[nodiscard]] bool isWrittenOff(const Server& server, std::size_t gpu) const;
  [[nodiscard]] Sums sumsOf(const PowerBudget& budget) const;

  World& world_;
  /// What can put a budget over with no raise, and all that can hold up its caps.
  std::string grounds_;
  std::string conditions_;
  Time groundsChangedAt_;
  Time disturbedAt_;
  io::Handle patrolling_;
};

}  // namespace farrier::sim
