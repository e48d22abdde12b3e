#pragma once

#include "decide/jobs/job_notices.h"
#include "model/job_record.h"

namespace farrier::decide {

/// The strongest evidence in the record, or that there is none.
Reason verdictOf(const JobRecordStatus& job);

/// What the job's owner is told once `after` has been stored. Faults have their own Events.
std::vector<JobNotice> noticesOfJob(const JobRecordStatus& before, const JobRecordStatus& after);

}  // namespace farrier::decide
