#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// The link between the card and its slot, and the AER counters on both sides of it.
void readPcie(Probe& probe, const io::Path& device, GpuState& gpu);

}  // namespace farrier::host
