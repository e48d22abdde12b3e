#pragma once

#include "model/gpu_node.h"

/// How a node is, in the words that every screen uses.
namespace farrier::view {

/// Never empty, and the most serious comes first. It is "InService" alone if the node is well, and
/// otherwise it does not have that word.
std::vector<std::string> statesOf(const GpuNode& gpuNode);

/// The node's reason, and the states that the reason does not explain by itself.
std::string explanationOf(const GpuNode& gpuNode);

bool isHealthUnknown(const GpuNode& gpuNode);

/// The code of what keeps Farrier from tainting a faulty node, such as ModeObserve; else empty.
std::string_view obstacleToRepair(const GpuNode& gpuNode);

}  // namespace farrier::view
