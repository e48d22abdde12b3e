#pragma once

#include "host/sensors/vendor.h"

namespace farrier::host {

/// Reads the knobs of the CPUs' and the GPUs' clocks.
void readKnobs(Probe& probe, const std::vector<GpuState>& gpus, HostSample& part);

/// Writes a cap or a knob that `sample` has. It may block, and reads nothing back.
std::optional<WriteFailure> writeKnob(const KnobSetting& setting, const HostSample& sample,
                                      const Vendors& vendors);

}  // namespace farrier::host
