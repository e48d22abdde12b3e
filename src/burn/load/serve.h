#pragma once

#include <functional>

#include "burn/device/backends.h"

namespace farrier::burn {

inline constexpr const char* kWorkerFlag = "--worker";

using OpenDevice = std::function<Result<std::unique_ptr<Device>>(const DeviceInfo&)>;

/// farrier-burn starts itself again for each GPU, so that a hang or a crash is that GPU's alone.
/// Call this first in main: in a worker it answers tasks from standard input, and never returns.
void serveIfWorker(std::span<char*> argv, const OpenDevice& open = openDevice);

}  // namespace farrier::burn
