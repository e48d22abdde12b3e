#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Deletes the pod of an idle check or a FabricTest that must stop, such as one that blocks a job.
/// This comes before most other writes.
Decision yieldToJobs(const Situation& situation);

/// Starts a check on a node that is idle and due for one, and stores its result.
Decision checkWhenIdle(const Situation& situation);

/// When the node's next check is due.
Time dueAt(const IdleCheck& check, const IdleCheckPolicy& rules);

/// Whether a node in service is a whole interval late for its check.
bool isCheckOverdue(const GpuNodeStatus& status, const IdleCheckPolicy& rules, Time now);

}  // namespace farrier::decide
