#pragma once

#include <functional>

#include "decide/jobs/job_notices.h"
#include "model/job_record.h"

namespace farrier::decide {

struct JobInputs {
  /// The job's pods that have a node, and have begun to run.
  std::vector<Pod> pods;
  /// Another of its pods waits for a node, or for its containers to start.
  bool hasPendingPod = false;
  /// The pods that have ended since the record was last stored.
  std::span<const EndedPod> ended;
  /// Calls `look` with the node's snapshot. A job may have too many nodes to hold them all at once.
  std::function<void(const std::string& node, const std::function<void(const Snapshot&)>& look)>
      visit;
};

struct JobDecision {
  JobRecordStatus status;
  std::optional<Time> wakeAt;
};

/// Brings a job's record up to date. The result has no rank if there is nothing to record.
JobDecision followJob(JobRecordStatus stored, const JobInputs& inputs, Time now);

}  // namespace farrier::decide
