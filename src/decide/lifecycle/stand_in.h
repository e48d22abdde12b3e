#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

/// A vendor's DaemonSets do not tolerate Farrier's taints, and a node cannot return to service
/// without them. So while one of their pods is missing, Farrier's taints are only PreferNoSchedule,
/// and a stand-in keeps jobs off: a cordon, or AMD's own taint. Both change in one write, so the
/// node is never open to jobs.
namespace farrier::decide {

/// Adds to a change of the node's marks the stand-in that the node will then need.
MarkNode withStandIn(const Situation& at, MarkNode marks);

/// Removes any stand-in from a change: the taints become NoSchedule, and Farrier's own cordon is
/// lifted.
MarkNode withoutStandIn(const Node& node, MarkNode marks);

/// Slurm ignores taints, so a slurmd on a node that Farrier keeps out of service is drained with
/// this reason. It is empty for a node in service.
std::string reasonToDrainInSlurm(const Situation& at);

/// Adds, removes or restores the stand-in when no other mark changes.
Decision reconcileStandIn(const Situation& situation);

}  // namespace farrier::decide
