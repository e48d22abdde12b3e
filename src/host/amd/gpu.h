#pragma once

#include "host/sensors/vendor.h"

namespace farrier::host::amd {

std::shared_ptr<Vendor> makeVendor();

}  // namespace farrier::host::amd
