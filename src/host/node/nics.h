#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// Every InfiniBand and RoCE port. Virtual functions are left out: workloads move and reset them.
void readNics(Probe& probe, const HostSample& previous, HostSample& sample);

}  // namespace farrier::host
