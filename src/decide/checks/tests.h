#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Takes each of the node's GpuTests from a pod to a verdict, and clears the pods away.
Decision runTests(const Situation& situation);

/// Deletes a test for intake or an idle check that nothing waits for any longer.
Decision dropAbandonedTests(const Situation& situation);
/// Whether intake or an idle check waits for such a test, or gives it as evidence.
bool isStillWanted(const Snapshot& snapshot, const GpuTest& test);

/// Why a pod that asks for all the node's GPUs would not get them; empty if it would.
std::string obstacleToPod(const Situation& at);

}  // namespace farrier::decide
