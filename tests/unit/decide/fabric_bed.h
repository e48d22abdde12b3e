#pragma once

#include <random>
#include <set>

#include "decide/fabric/rounds.h"
#include "support/manual_loop.h"

namespace farrier::testing {

/// Nodes with eight GPUs, on which a FabricTest runs. Each GpuTest ends as soon as the last
/// member of its trial has begun.
class FabricBed {
 public:
  /// The nodes are n000, n001 and so on. With `perRack` 0, they have no rack.
  explicit FabricBed(int nodes, int perRack = 0);
  explicit FabricBed(FabricTest given, Time start);

  static std::string node(int number);
  /// Decides once, and plays the GpuTests.
  void step();
  const FabricTestStatus& runToEnd();
  [[nodiscard]] std::vector<std::string> blamed() const;

  FabricTest test;
  Time now = kEpoch;
  std::map<std::string, FabricMember> members;
  std::map<std::string, std::string> obstacles;
  std::map<std::string, GpuTest> tests;

  /// The share of its usual speed that a node's path has in this trial.
  std::function<double(const Trial& trial, const std::string& node, const std::string& path)>
      share = [](const auto&...) { return 1.0; };
  std::set<std::string> computeWrongly;
  /// The pods on these nodes never end.
  std::set<std::string> hang;
  /// The standard deviation of each measurement, as a share of it.
  double noise = 0;
  std::mt19937_64 random{1};

 private:
  void play(std::int64_t index, const Trial& trial);
  GpuVerdict measure(const Trial& trial, const std::string& path);
};

}  // namespace farrier::testing
