#pragma once

#include "decide/jobs/job_notices.h"
#include "slurm/cluster.h"
#include "slurm/record.h"

/// Shows a Slurm node and its jobs to the decisions, as a Node and its pods.
namespace farrier::slurm {

/// The runs of farrier-burn are in this namespace, and jobs are in none.
inline constexpr const char* kOwnNamespace = "farrier";
/// An idle check is a job with this nice value, which gives it the lowest priority. Unlike a job's
/// name, a number is safe to read.
inline constexpr std::int64_t kNiceOfCheck = 2'147'483'600;

struct NodeObjects {
  Node node;
  std::vector<Pod> pods;
  std::vector<decide::EndedPod> ended;
  std::optional<decide::PendingJob> waiting;
};

/// `user` is the one that the agent runs as.
NodeObjects objectsOf(const SlurmNode& node, const std::vector<SlurmJob>& jobs,
                      const NodeRecord& record, const NodeReport& report, std::int64_t user);

/// The snapshot points into each argument. It lacks what other nodes use.
decide::Snapshot snapshotOf(const NodeObjects& objects, const NodeRecord& record,
                            const NodeReport& report, const FleetPolicy* policy);

}  // namespace farrier::slurm
