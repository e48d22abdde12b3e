#pragma once

#include "cli/cluster.h"
#include "model/job_record.h"

namespace farrier::cli {

/// The NAME of an operand such as job/NAME or jobset/NAME; unset for a node's name.
std::optional<std::string> jobIn(std::string_view operand);

/// The latest run of the job with that name, in the namespace of `-n` or else in any one.
Result<JobRecord> findJob(const Context& context, const std::string& name);

/// `farrier explain job/NAME`. For a person who may not read JobRecords, it shows the job's Events.
Result<Shown> explainJob(const Context& context, const std::string& name);

}  // namespace farrier::cli
