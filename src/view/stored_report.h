#pragma once

#include "base/json.h"
#include "model/gpu_test.h"

namespace farrier::view {

/// The full report of a GpuTest, or as much as its status has.
BurnReport storedReport(JsonView test);

}  // namespace farrier::view
