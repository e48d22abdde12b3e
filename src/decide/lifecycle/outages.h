#pragma once

#include "decide/situation.h"

namespace farrier::decide {

/// Opens or closes an outage to match the phase that `status` is about to be stored with.
void followOutages(const Situation& at, GpuNodeStatus& status);

}  // namespace farrier::decide
