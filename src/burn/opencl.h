#pragma once

#include "burn/device.h"

namespace farrier::burn {

enum class DeviceType : std::uint8_t { Gpu, Cpu };

/// The devices of every installed OpenCL platform.
Devices findOpenClDevices(DeviceType type);

}  // namespace farrier::burn
