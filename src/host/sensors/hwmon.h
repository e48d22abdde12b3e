#pragma once

#include "host/sensors/probe.h"

namespace farrier::host {

/// The device's hwmon folder with the driver's name. A device may have others beside it.
std::optional<io::Path> findHwmon(Probe& probe, const io::Path& device, std::string_view driver);

/// Every temperature by its label, since the numbering differs from chip to chip.
void readTemperatures(Probe& probe, const io::Path& hwmon, GpuState& gpu);

/// The mean draw from the `joules` used in the `seconds` since a sample whose draw was `before`.
Reading drawFrom(double joules, double seconds, Reading before);

/// Whether the driver lets root write the file.
bool isWritable(const io::Path& file);

}  // namespace farrier::host
