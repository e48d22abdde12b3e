#pragma once

#include "model/fleet_policy.h"
#include "model/fleet_state.h"

/// The commands that a person can run for a node. None is offered where it would be refused.
namespace farrier::view {

struct NextStep {
  std::string command;
  /// Continues a sentence that begins with the command: "starts a new repair and test".
  std::string effect;
};

/// The likeliest comes first. It is empty for a node that needs nothing. `policy` is null if no
/// policy selects the node, or if the reader may not see it.
std::vector<NextStep> nextStepsFor(const GpuNode& gpuNode, const FleetPolicy* policy);

Json asJson(const std::vector<NextStep>& steps);

}  // namespace farrier::view
