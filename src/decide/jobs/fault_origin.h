#pragma once

#include "decide/snapshot.h"
#include "model/job_record.h"

namespace farrier::decide {

/// What caused a fault of the snapshot's report. A policy's override says what to do about a fault
/// and not what caused it, so `fault` must be as the agent reported it.
IncidentOrigin originOf(const Fault& fault, const Snapshot& snapshot);

/// Whether an application can also cause a fault with this code, by hanging the GPU.
bool mayBeHang(const std::string& code, const Snapshot& snapshot);

}  // namespace farrier::decide
