#pragma once

#include "model/node.h"

/// Physical GPUs, from a Node and from pods that speak of slices, partitions and replicas.
namespace farrier {

/// The part of a physical GPU that one unit is. A replica counts as all that lies beneath it.
double shareOfGpu(std::string_view resource);

/// 0 if neither its labels nor its resources say.
std::int64_t physicalGpus(const Node& node);

/// From the vendors' labels, without what they add for MIG or sharing; empty if there is none.
std::string gpuModelOf(const Node& node);

}  // namespace farrier
