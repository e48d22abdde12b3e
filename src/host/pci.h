#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/file.h"

namespace farrier::host {

/// One spelling for each address: "0000:9B:00" and "00000000:9b:00.0" both give "0000:9b:00.0".
/// Empty if it is no address.
std::string normalAddress(std::string_view text);

struct PciDevice {
  io::Path folder;
  std::string address;
  std::int64_t vendor = 0;
  std::int64_t device = 0;
  /// Base class and subclass.
  std::int64_t kind = 0;
  std::string driver;
};

PciDevice readPciDevice(const io::Path& folder);

}  // namespace farrier::host
