#pragma once

#include "host/sensors/vendor.h"

namespace farrier::host::intel {

std::shared_ptr<Vendor> makeVendor();

}  // namespace farrier::host::intel
