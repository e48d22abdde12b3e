#pragma once

#include <string>
#include <string_view>

namespace farrier::host {

/// One spelling for each address: "0000:9B:00" and "00000000:9b:00.0" both give "0000:9b:00.0".
/// Empty if it is no address.
std::string normalAddress(std::string_view text);

}  // namespace farrier::host
