#pragma once

#include "decide/jobs/job_notices.h"
#include "slurm/cluster.h"
#include "slurm/node_host.h"

/// The commands that change something in Slurm. Text from a log or a job is only ever one of their
/// arguments.
namespace farrier::slurm {

io::Command updateNodes(const std::string& hostList, const std::vector<std::string>& changes);

/// For the agent's --reboot-command and --reboot-check.
std::string rebootCommandFor(const std::string& node);
inline constexpr const char* kRebootCheck =
    "scontrol show config | grep -q '^RebootProgram *= */' || "
    "{ echo slurm.conf has no RebootProgram, or slurmctld cannot be reached; exit 1; }";

io::Command requeue(const Meta& job);
/// Writes the notice to the job's output.
io::Command notify(const decide::JobNotice& notice);
/// A job's AdminComment is where accounting keeps its notices. Slurm cannot append to it.
io::Command readComment(const Meta& job);
io::Command addToComment(std::string_view comment, const decide::JobNotice& notice);

/// farrier-burn, as the test needs it.
io::Command burn(const decide::StartTestPod& start, const std::string& program, const Files& files);
/// The same as a job with the lowest priority, which prints the job's id.
io::Command submitBurn(const decide::StartTestPod& start, const std::string& program,
                       const Files& files, const SlurmNode& node);

}  // namespace farrier::slurm
