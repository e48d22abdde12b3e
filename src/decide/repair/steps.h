#pragma once

#include "decide/repair/progress.h"

/// One function for each step of a repair. Past `detect`, the Node exists and is tainted, and its
/// policy permits the repair.
namespace farrier::decide::steps {

Decision detect(Progress& repair);
Decision approval(Progress& repair);
Decision queue(Progress& repair);
Decision drain(Progress& repair);
Decision reboot(Progress& repair);
Decision ready(Progress& repair);
Decision test(Progress& repair);
Decision settle(Progress& repair);
Decision release(Progress& repair);

/// The pods that a reboot would kill and that an eviction can move first.
std::vector<const Pod*> podsToDrain(const Snapshot& snapshot);

/// Chooses the remedy for a node that has been drained.
Decision treat(Progress& repair);

/// Starts or carries on the count of settleTime, and returns whether it is over.
bool hasSettled(Progress& repair);
Decision waitToSettle(Progress& repair);

}  // namespace farrier::decide::steps
