#pragma once

#include "decide/reasons/row.h"

namespace farrier::decide {

/// The verdicts of a JobRecord.
inline constexpr auto kJobReasons = std::to_array<ReasonRow>({
    {"JobApplicationError",
     "Rank {pod} caused {fault}. That is an application's error, and not a hardware fault."},
    {"JobEvictedForWork", "Rank {pod} was evicted from node {node} for planned work: {work}."},
    {"JobGpuError",
     "Rank {pod} on node {node} had {fault}. Either an application or the hardware can cause "
     "that."},
    {"JobHardwareFault", "Node {node} had {fault} under rank {pod}. The job did not cause that."},
    {"JobNodeWarning",
     "Node {node} of rank {pod} has reported {fault}, which stops no job but may slow one."},
    {"JobNotCompared",
     "No fault was seen on the job's nodes. Its ranks' readings have not been compared, because "
     "too few of its GPUs have been seen at work."},
    {"JobNothingFound",
     "Nothing points at the hardware. The job's nodes had no fault, and no rank's readings suggest "
     "one."},
    {"JobRankDiffers", "Rank {pod} on node {node} differs from the rest: {evidence}."},
    {"JobStalled",
     "The job has been stalled since {time}. The odd rank is {pod} on node {node}: {evidence}."},
    {"JobStalledEvenly",
     "The job has been stalled since {time}. All its ranks wait, and none looks different, so the "
     "cause may be the job's own code or the network."},
    {"JobWasStalled", "The job stalled at {time}."},
    {"JobWasStalledBy", "The job stalled at {time}, and the odd rank was {pod} on node {node}."},
    {"MoreRanksDiffer", "In all, {count} ranks differ."},
});

}  // namespace farrier::decide
