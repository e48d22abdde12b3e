#pragma once

#include "model/gpu_test.h"
#include "sim/machine.h"

/// What a simulated node shows while it trains, and what it measures in a collective.
namespace farrier::sim {

enum class Activity : std::uint8_t { Idle, Working, Waiting };

/// Writes the ports' rates and counters, and the file that the simulator's NVML reads.
Result<> showActivity(const Machine& machine, int gpus, Activity activity);

/// What any of a trial's members has in its way.
struct FabricFaults {
  bool hasSlowRail = false;
  bool computesWrongly = false;
};

/// The second GPU of each node sends through the rail that can be slow.
BurnReport simulatedCollective(std::size_t gpus, bool isWrongItself, FabricFaults trial);

/// Notes that the machine has come to the meeting. Returns its result once all members have.
std::optional<BurnReport> attendCollective(const Machine& machine, const std::string& meeting,
                                           std::int64_t members, int gpus);

}  // namespace farrier::sim
