#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Bounds the history: ten incidents for a node, and none a day after its Node was deleted, or
/// ninety days if it was in quarantine. The GpuNode must exist.
Decision tidy(const Situation& situation);

}  // namespace farrier::decide
