#pragma once

#include "decide/snapshot.h"
#include "model/job_record.h"

/// What a job's nodes did to it, and what that cost.
namespace farrier::decide {

/// Adds what has happened on the rank's node while the rank ran.
void addIncidents(const Rank& rank, const Snapshot& node, std::vector<JobIncident>& incidents);

/// Begins an interruption when a node's fault has ended a rank, and ends it when the job is whole
/// again.
void followInterruptions(JobRecordStatus& job);

}  // namespace farrier::decide
