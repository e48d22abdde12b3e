#pragma once

#include <optional>

#include "host/kernel_log/driver_message.h"

namespace farrier::host::nvidia {

/// Reads Xids, SXids and the driver's other messages. One of those spans three lines, of which
/// only the first has the address, so lines must be given in order.
class LogReader {
 public:
  std::optional<DriverMessage> read(std::string_view text);
  /// For an indented line, which can only be the rest of a message.
  std::optional<DriverMessage> readContinuation(std::string_view text);

 private:
  std::string namedGpu_;
};

}  // namespace farrier::host::nvidia
