#pragma once

#include "decide/decision.h"

/// One node's side of the FabricTests that name it.
namespace farrier::decide {

FabricMember memberOf(const Snapshot& at, const std::string& rackLabel);

/// Why the node cannot run a trial now; empty if it can. `test` need not exist yet.
std::string obstacleToTrial(const Snapshot& at, const FabricTest& test);
/// The same, with the jobs that wait for the node.
std::string obstacleToTrial(const Snapshot& at, const FabricTest& test, Time now);

/// Whether the trial of one of a FabricTest's GpuTests still runs, or keeps it as evidence.
bool isWantedByTrial(const Snapshot& at, const GpuTest& test);

/// Whether a test with this purpose names the node, and has not ended.
bool isInFabricTest(const Snapshot& at, FabricPurpose purpose);
/// The test that waits for the node to store its name, and so to take its result; null if there is
/// none. A node that has left a test does not join it again, because its hardware may have changed.
const FabricTest* fabricTestToJoin(const Snapshot& at, FabricPurpose purpose);

/// Creates a test for intake or idle checks. No other node of the group creates one meanwhile.
Decision startFabricTest(const Snapshot& at, FabricTestSpec spec, Time now);

}  // namespace farrier::decide
