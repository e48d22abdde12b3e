#pragma once

#include <set>

#include "io/process.h"

/// What slurmctld says about its nodes and jobs. Both come from Slurm's own commands, because
/// libslurm changes with each release and slurmrestd is often not installed.
namespace farrier::slurm {

struct SlurmNode {
  std::string name;
  std::vector<std::string> partitions;
  /// The base state and its flags, in capitals, such as IDLE and DRAIN.
  std::set<std::string, std::less<>> states;
  std::vector<std::string> features;
  /// How many GPUs it has as a generic resource.
  std::int64_t gpus = 0;
  std::int64_t cpus = 0;
  std::string reason;
  std::string extra;

  [[nodiscard]] bool is(std::string_view state) const { return states.contains(state); }
  [[nodiscard]] bool isRebooting() const { return is("REBOOT_REQUESTED") || is("REBOOT_ISSUED"); }
  /// Someone has taken it out of service. A node that only waits for a reboot still gets jobs.
  [[nodiscard]] bool isOut() const {
    return is("DRAIN") || is("DOWN") || is("FAIL") || is("REBOOT_ISSUED");
  }
};

struct SlurmJob {
  /// The number that its cgroup has.
  std::string id;
  /// What people call it, such as 1200_7 for a task of an array.
  std::string name;
  std::string state;
  /// These two are host lists.
  std::string nodes;
  std::string wantedNodes;
  std::vector<std::string> partitions;
  std::string whyPending;
  std::int64_t user = 0;
  std::int64_t nice = 0;
  bool allowsRequeue = false;
  /// Up to Slurm 25.11 this means that it is exclusive. Later, most jobs have it.
  bool refusesOversubscription = false;
  std::int64_t cpusOnEachNode = 0;
  std::int64_t gpusOnEachNode = 0;
  std::optional<Time> startedAt;
  std::optional<Time> endedAt;

  [[nodiscard]] bool isPending() const;
  [[nodiscard]] bool hasEnded() const;
};

struct Cluster {
  std::map<std::string, SlurmNode> nodes;
  std::vector<SlurmJob> jobs;
};

/// These end each field and each record in the output of `sinfo` and `squeue`, since a reason may
/// have any other character. No field that a job's owner can word freely is ever asked for.
inline constexpr char kFieldEnd = '\x1f';
inline constexpr char kRecordEnd = '\x1e';

/// One of Slurm's programs, with a timeout and with times as seconds since 1970.
io::Command slurmCommand(std::vector<std::string> argv);
io::Command listNodes();
io::Command listJobs();

/// What the command printed, or else why it failed.
Result<std::string> outputOf(const Result<io::Exit>& exit);

Result<std::map<std::string, SlurmNode>> parseNodes(std::string_view output);
Result<std::vector<SlurmJob>> parseJobs(std::string_view output);

/// Runs `listNodes` and `listJobs` side by side.
io::Handle readCluster(const io::ProcessRunner& run, std::function<void(Result<Cluster>)> done);

}  // namespace farrier::slurm
