#pragma once

#include "model/pod.h"
#include "model/readings.h"

namespace farrier::agent {

/// Shares out the energy of each GPU among the namespaces whose pods hold its memory.
class EnergyMeter {
 public:
  /// For the time since the last sample. `now` is monotonic.
  void add(const HostSample& sample, const std::map<std::string, Pod>& pods, Duration now);

  /// What no pod accounts for is under the empty name.
  [[nodiscard]] const Readings& joules() const { return joules_; }

  /// Moves the energy that has been metered since the last call to the day of `now`, and drops the
  /// days that are too old.
  void book(std::map<std::string, double>& wattHoursByDay, Time now);

 private:
  std::optional<Duration> last_;
  Readings joules_;
  double unbookedJoules_ = 0;
};

}  // namespace farrier::agent
