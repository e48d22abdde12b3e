#pragma once

#include "sim/run/power_referee.h"

namespace farrier::sim {

/// Adds power to whatever policy there is, and keeps changing budgets for racks and the cluster.
class PowerSite {
 public:
  explicit PowerSite(World& world);

  /// Takes away the budgets and the management.
  void relent();
  void expectRestored();

 private:
  void keepPolicy();
  void meddle();
  void setBudget(const std::string& name, const std::string& rack, std::size_t servers);

  World& world_;
  PowerReferee referee_{world_};
  std::string rules_;
  io::Handle keeping_;
  io::Handle meddling_;
};

}  // namespace farrier::sim
