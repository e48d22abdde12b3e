#pragma once

#include "decide/situation.h"

/// A person who removes the taint, or releases the node, takes responsibility for it as it is now.
namespace farrier::decide {

/// Whether a person has removed the taint, with no open Remediation there to notice.
bool isOverridden(const Situation& at, const GpuNodeStatus& status);

/// Dismisses the node's present faults, and stops counting its past repairs as attempts.
void acceptOverride(const Situation& at, GpuNodeStatus& status);

void forgetDismissals(const Situation& at, GpuNodeStatus& status);

/// When a person last put the node in service without a test. It is unset if the node has passed a
/// test since.
std::optional<Time> untestedSince(const GpuNodeStatus& status);
void followRetest(const Situation& at, GpuNodeStatus& status);

}  // namespace farrier::decide
