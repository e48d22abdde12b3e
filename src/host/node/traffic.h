#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// The bytes that the host's RDMA ports, network cards and drives have moved, in both directions.
/// Only its rise means anything. It is unset if no device has a counter.
Reading readTraffic(Probe& probe);

}  // namespace farrier::host
