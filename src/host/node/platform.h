#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// The uptime, host memory's error counters, and the CPU packages' power.
void readPlatform(Probe& probe, const HostSample& previous, HostSample& sample);

}  // namespace farrier::host
