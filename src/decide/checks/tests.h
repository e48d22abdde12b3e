#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Runs each of the node's GpuTests in a pod until it has a verdict, and then deletes the pod.
Decision runTests(const Situation& situation);

/// Deletes a test for intake, an idle check or a FabricTest that nothing waits for any longer.
Decision dropAbandonedTests(const Situation& situation);
/// Whether one of those is waiting for the test, or keeps it as evidence.
bool isStillWanted(const Snapshot& snapshot, const GpuTest& test);

/// The Event reason for a test that could not run, and so says nothing about the hardware.
inline constexpr const char* kTestCouldNotRun = "TestCouldNotRun";
/// The delay before a test that could not run is tried again. It doubles with each try, up to a
/// limit.
Duration delayBeforeRetry(Duration failingFor);

}  // namespace farrier::decide
