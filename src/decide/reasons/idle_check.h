#pragma once

#include "decide/reasons/row.h"

namespace farrier::decide {

/// The reasons of a node's idle checks.
inline constexpr auto kIdleCheckReasons = std::to_array<ReasonRow>({
    {"CheckBlocked", "An idle check is due, but {why}."},
    {"CheckNotDue", "The next idle check is due at {time}."},
    {"CheckQueued", "An idle check is queued until a test slot is free."},
    {"CheckRunning", "An idle check is running."},
    {"CheckScheduled", "An idle check begins at {time}, if the node stays idle."},
    {"CheckStopped", "The idle check was stopped, because {why}. Farrier will try again later."},
    {"ChecksNotAllowed", "Idle checks do not run, because {why}."},
    {"LastCheckInconclusive", "The last idle check was inconclusive."},
    {"NodeIsSuspect", "The node is a suspect, because {why}."},
    {"SecondCheckRunning", "A second idle check is running, to confirm a failure."},
});

}  // namespace farrier::decide
