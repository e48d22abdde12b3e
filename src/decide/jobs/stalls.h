#pragma once

#include "decide/jobs/differences.h"

namespace farrier::decide {

/// Begins a stall once no rank has worked for `stallAfter`, and at least half of their GPUs wait in
/// a collective. Returns when to look again, if only time is lacking for that.
std::optional<Time> followStalls(JobRecordStatus& job, const std::vector<RankReadings>& ranks,
                                 Duration stallAfter, Time now);

}  // namespace farrier::decide
