#pragma once

#include "decide/decision.h"

namespace farrier::decide {

/// The one owner of a node: what to do next about it, if anything.
Decision decideNode(Snapshot snapshot, Time now);

}  // namespace farrier::decide
