#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// Finds who holds the memory of DRM GPUs, counting each client once. The first call looks at every
/// process. Later ones look at the holders, at processes that began in the last twelve samples, and
/// at 250 of the rest in turn. `sample` must have its GPUs.
void readProcesses(Probe& probe, const HostSample& previous, HostSample& sample);

}  // namespace farrier::host
