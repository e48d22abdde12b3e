#pragma once

#include "burn/device/device.h"

/// These load a vendor's runtime, which may hang or crash, so only a worker calls them.
namespace farrier::burn {

Result<std::vector<DeviceInfo>> listOpenClDevices(bool cpu);
Result<std::unique_ptr<Device>> openOpenClDevice(const DeviceInfo& info);

Result<std::vector<DeviceInfo>> listCudaOrHipDevices(Backend backend);
Result<std::unique_ptr<Device>> openCudaOrHipDevice(const DeviceInfo& info);

inline Result<std::vector<DeviceInfo>> listDevices(Backend backend, bool cpu) {
  return backend == Backend::OpenCl ? listOpenClDevices(cpu) : listCudaOrHipDevices(backend);
}

inline Result<std::unique_ptr<Device>> openDevice(const DeviceInfo& info) {
  return info.backend == Backend::OpenCl ? openOpenClDevice(info) : openCudaOrHipDevice(info);
}

}  // namespace farrier::burn
