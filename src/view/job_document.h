#pragma once

#include "model/job_record.h"
#include "model/node_report.h"
#include "view/document.h"

namespace farrier::view {

/// A job's page, in `farrier explain` and the dashboard. `reports` are those of its running ranks'
/// nodes, by name.
Document documentOf(const JobRecordStatus& job,
                    const std::map<std::string, NodeReportStatus>& reports, Time now);

/// Running, Stalled, Stopped or Ended. A job that has stopped may still get new ranks.
std::string_view stateOf(const JobRecordStatus& job);

/// The GPU hours between `from` and `until` that the interruption cost its job.
double gpuHoursLost(const Interruption& interruption, Time from, Time until);

}  // namespace farrier::view
