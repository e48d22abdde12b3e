#pragma once

#include <string>

#include "model/fault.h"

namespace farrier::view {

/// A heading and indented details, each line ending in a newline.
std::string describeFault(const Fault& fault, std::string_view indent);

}  // namespace farrier::view
