#pragma once

#include "decide/decision.h"
#include "slurm/note.h"

/// Keeps the limits that nodes share, with the notes in Slurm as their only store.
namespace farrier::slurm {

/// Another node, as its note shows it.
struct Peer {
  std::string name;
  Note note;
};

/// The other nodes that have a note, less what no longer counts: slots that have lapsed, a drain
/// that has ended with no agent to say so, and the fault of a node that a person has taken over.
std::vector<Peer> peersOf(const std::string& node, const Cluster& cluster, const std::string& pool,
                          Time now);

/// A decision, and what it needs of the shared limits.
struct Plan {
  /// It has no effect while the node waits for a slot or for its claim.
  decide::Decision decision;
  /// The claim that the node must publish or keep; unset if it needs none.
  std::optional<Claim> claim;
  /// What the node has won with its claim, and may use now.
  Shares won;
};

/// `held` is what Slurm shows the node to hold, and `published` the claim that it shows.
Plan planWithin(const std::vector<Peer>& peers, const decide::Snapshot& snapshot,
                const Shares& held, const std::optional<Claim>& published, Time now);

/// The note that the node should have. It keeps a slot only if `held` has it.
Note noteFor(const decide::Snapshot& snapshot, const Shares& held,
             const std::optional<Note>& published, Time now);

}  // namespace farrier::slurm
