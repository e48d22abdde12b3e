#pragma once

#include "base/json.h"
#include "model/gpu_test.h"

namespace farrier::view {

/// The full report of a GpuTest, or as much as its status has.
BurnReport storedReport(JsonView test);

/// The same, with the controller's verdict, which also knows how many GPUs there should be. A note
/// says so if the full report is missing.
BurnReport shownReport(JsonView test);

}  // namespace farrier::view
