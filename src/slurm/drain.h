#pragma once

#include "slurm/note.h"
#include "slurm/record.h"

/// Whose drain a node has, and what to ask of Slurm so that it agrees with the record.
namespace farrier::slurm {

/// Begins the reason of every drain that is Farrier's.
inline constexpr std::string_view kOwnPrefix = "farrier:";
/// Begins the reason of a drain by `farrier hold`, which is a person's.
inline constexpr std::string_view kHoldPrefix = "hold: ";

/// A person asks an agent for one of these by making it the node's reason, as "farrier: retry".
/// Slurm has then checked that the person may manage nodes.
enum class Request : std::uint8_t { Approve, Resume, Abort, Retry, Intake };
constexpr auto enumNames(Request /*tag*/) {
  return std::array{"approve", "resume", "abort", "retry", "intake"};
}

std::string reasonFor(Request request);

/// Slurm writes these over any reason, as when it cannot kill the job of a dead GPU, or when slurmd
/// registers with a GPU too few.
bool isSlurmsOwnReason(std::string_view reason);
/// Whether Farrier has taken the node out. `ownsDrain` is that of the node's record.
bool isOwnDrain(const SlurmNode& node, bool ownsDrain);
/// Why an administrator or Slurm has the node, as a hold; unset if neither has.
std::optional<Hold> holdOn(const SlurmNode& node, bool ownsDrain);

/// Brings into the record what people have done in Slurm: a drain of their own, a resume or a
/// request. Returns why a request was refused; empty if none was.
std::string followPeople(NodeRecord& record, const SlurmNode& node, const std::optional<Note>& note,
                         const FleetPolicy* policy, const std::string& bootId);

/// The reason for Farrier's drain. It changes seldom, because each write could replace a reason
/// that an administrator has set since the last read.
std::string reasonOfDrain(const decide::Snapshot& snapshot);

/// The arguments of `scontrol update` that drain the node, correct its reason or resume it. There
/// are none if Slurm agrees already, or if the node is not Farrier's to change.
std::vector<std::string> changesToDrain(const NodeRecord& record, const SlurmNode& node,
                                        const std::optional<Note>& note, bool wantsDrain,
                                        const std::string& reason);

}  // namespace farrier::slurm
