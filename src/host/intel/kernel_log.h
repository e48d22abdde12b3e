#pragma once

#include <optional>

#include "host/kernel_log/driver_message.h"

namespace farrier::host::intel {

std::optional<DriverMessage> readLogLine(std::string_view text);

}  // namespace farrier::host::intel
