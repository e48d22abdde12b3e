#pragma once

#include "host/sensors/probe.h"

namespace farrier::host::amd {

/// The GPUs in the compute driver's topology, each with only its address, device id, hive and
/// number of partitions.
std::vector<GpuState> readTopology(Probe& probe);

}  // namespace farrier::host::amd
