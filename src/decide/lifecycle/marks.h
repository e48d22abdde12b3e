#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

/// Farrier's marks on a Node: its taint, the annotation that owns the taint, and the phase label.
namespace farrier::decide {

/// Taints a faulty node before anything else is written, since until then jobs land on it.
Decision taintAtOnce(const Situation& situation);

/// Keeps the label true to the GpuNode, and drops the annotation of a taint that is gone.
Decision keepMarks(const Situation& situation);

/// The Node without Farrier's taint, and with everyone else's.
MarkNode untainted(const Situation& situation);

}  // namespace farrier::decide
