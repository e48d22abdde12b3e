#pragma once

#include "model/fleet_policy.h"
#include "model/gpu_node.h"
#include "slurm/cluster.h"

/// What an agent tells the other agents and `farrier status`. It is stored under the key "farrier"
/// of the JSON object in the node's field Extra, which slurmctld keeps with the node's state.
namespace farrier::slurm {

/// The shared limits that a node holds or asks for.
struct Shares {
  /// It counts against maxTainted.
  bool drain = false;
  /// It counts against maxUnavailable and the domain limits.
  bool repairSlot = false;
  /// The queue of burn-ins or of idle checks in which it has a slot; empty if it has none.
  std::string testSlot;

  [[nodiscard]] bool any() const { return drain || repairSlot || !testSlot.empty(); }
  bool operator==(const Shares&) const = default;
};

/// Slurm cannot compare and set. So a node first publishes what it wants, and takes it only if a
/// later read shows room with every other claim counted. Of any nodes that race, the last to
/// publish sees all the others.
struct Claim {
  Shares wanted;
  /// If there is no room for all claims, the earlier ones stay and the later ones are withdrawn.
  Time since;

  bool operator==(const Claim&) const = default;
};

/// A record of the kernel's log.
struct LogPosition {
  std::string bootId;
  std::optional<std::int64_t> cursor;

  bool operator==(const LogPosition&) const = default;
};

struct Note {
  /// The policy's name, or that with "/intake".
  std::string pool;
  std::vector<std::string> domains;
  Shares held;
  std::optional<Claim> claim;
  std::optional<Time> faultSince;
  /// Farrier keeps the node out of service, for a repair, a quarantine or its intake.
  bool keepsOut = false;
  /// No controller frees the slots of a node that has died, so they lapse after this time. The
  /// agent moves it on.
  Time until;
  /// The part of the node's status that is shown in a table, and the jobs that hung its GPUs.
  GpuNodeStatus status;
  /// The addresses at which the agent expects a GPU, in case it loses its state.
  std::vector<std::string> knownGpus;
  /// No fault up to here still needs a repair. An agent that loses its state reads on from here, so
  /// that it does not take a cured fault for an open one.
  LogPosition cured;
  /// Why the agent cannot use its policy file; empty if it can.
  std::string policyProblem;
  /// What its policy allows, so that a person is offered only the commands that would work.
  Mode mode = Mode::Observe;
  bool repairs = false;
  bool takesIn = false;
  /// Why a repair could not reboot the node; empty if it could.
  std::string rebootProblem;

  /// Whether other nodes must still count its slots. MUNGE allows clocks to differ by 5 minutes.
  [[nodiscard]] bool isLive(Time now) const { return now < until + 10min; }
  bool operator==(const Note&) const = default;
};

/// Unset if the node has no note. It fails for a note from a later release.
Result<std::optional<Note>> noteOf(const SlurmNode& node);
/// The new value of Extra. Other tools' keys stay. It fails if the value is not a JSON object.
Result<std::string> withNote(std::string_view extra, const Note& note);

/// The part of the status that goes into a note.
GpuNodeStatus summaryOf(const GpuNodeStatus& status);

}  // namespace farrier::slurm
