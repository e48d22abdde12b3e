#pragma once

#include <functional>
#include <map>

#include "base/time.h"

namespace farrier::sim {

struct ScenarioOptions {
  std::size_t nodes = 12;
  /// For how long things go wrong. The run then goes on until the fleet has settled.
  Duration faultDuration = 2h;
  /// Half of the nodes are new servers in intake, and the nodes are sometimes idle.
  bool checks = false;
  /// The repairs take place under power caps and budgets.
  bool power = false;
  /// There is also planned work, and hosts hang, are cut off and are replaced.
  bool planned = false;
  /// The nodes run Slurm, and there is no Kubernetes and no controller.
  bool slurm = false;
  /// The trace also has each object that the controller or an agent writes.
  bool showWrites = false;
};

struct Outcome {
  /// The first rule that was broken. Empty if none was, and the fleet settled.
  std::string broken;
  std::map<std::string, std::int64_t> counts;
  Duration simulated{};
};

/// The same seed and options always give the same trace. `tracer` may be empty.
Outcome runScenario(std::uint64_t seed, const ScenarioOptions& options,
                    std::function<void(std::string_view line)> tracer = {});

}  // namespace farrier::sim
