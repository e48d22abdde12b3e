#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Takes each of the node's GpuTests from a pod to a verdict, and clears the pods away.
Decision runTests(const Situation& situation);

}  // namespace farrier::decide
