#pragma once

#include "decide/situation.h"

/// Which pods a GPU's fault has hit.
namespace farrier::decide {

/// Whether the pod is known to have had the fault's GPU at `time`. A pod that only may have had it
/// does not count.
bool hadGpuOf(const Fault& fault, Time time, const Pod& pod, const Snapshot& snapshot);

/// Whether no work on a GPU survives a fault with this code.
bool endsAllWork(const std::string& code, const std::string& address, const Snapshot& snapshot);

/// The pods that have not stopped, although a fault has ended all work on one of their GPUs. Some
/// may be terminating.
std::vector<const Pod*> podsOnDeadGpus(const Situation& at);

}  // namespace farrier::decide
