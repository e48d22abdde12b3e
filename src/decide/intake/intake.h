#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

namespace farrier::decide {

/// Taints a new node before anything else is written, since until then jobs land on it.
Decision taintNewNode(const Situation& situation);

/// Begins a node's intake or moves it on, and acts on a person's request. The GpuNode must exist.
Decision advanceIntake(const Situation& situation);

/// Sets the phase, reason and attention of a node in intake, unless a repair is under way.
void showIntake(const Situation& at, GpuNodeStatus& status);

/// Sends a node back to the gate. Its burn-in still counts as long as its GPUs are the same.
void restartIntake(Intake& intake, Time now);

/// Tells a person the commands for a node that is quarantined by intake.
std::string howToEndIntakeQuarantine(const Situation& at);

}  // namespace farrier::decide
