#pragma once

#include "decide/decision.h"
#include "decide/situation.h"
#include "model/job_record.h"

/// Moves what `farrier report` needs from a GpuNode to the ReportMonths, before it is lost.
namespace farrier::decide {

/// Makes room in a GpuNode that has many outages.
Decision archiveOldOutages(const Situation& situation);

/// Returns an effect until the ReportMonths have all the figures of a node that has been deleted.
std::optional<Effect> archiveNode(const Situation& at);

/// The same for a JobRecord that is about to be deleted.
std::optional<Effect> archiveJob(const JobRecord& job,
                                 const std::map<std::string, ReportMonth>& months, Time now);

}  // namespace farrier::decide
