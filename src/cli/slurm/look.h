#pragma once

#include "cli/output.h"
#include "slurm/node_host.h"

/// `farrier status`, `explain` and `report` on a Slurm cluster.
namespace farrier::cli {

Result<Shown> slurmStatus(const std::string& hostList, const Output& output, Time now);
/// `name` is a host list, or job/ID. Only a node's own host has its whole story, in `files`.
Result<Shown> slurmExplain(const std::string& name, const slurm::Files& files, const Output& output,
                           Time now);
/// The log of a test on this host, by the test's name or the node's.
Result<Shown> slurmReport(const std::string& name, const slurm::Files& files);

}  // namespace farrier::cli
