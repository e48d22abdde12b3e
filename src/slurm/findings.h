#pragma once

#include "decide/snapshot.h"
#include "model/usage.h"

namespace farrier::slurm {

/// What a running agent knows now. It rewrites this in a file after each change, so that a prolog
/// gets its answer with no call to slurmctld and no read of a GPU.
struct Findings {
  std::string node;
  /// After this time, the agent must be taken to have stopped.
  Time validUntil;
  /// The faults that call for a drain; empty if there are none.
  std::string faults;
  /// Why the node's health is unknown; empty if it is known.
  std::string whyUnknown;
  NodeReport report;
  Usage usage;
  /// The agent's --policy.
  std::string policyFile;
};

Findings findingsOf(const decide::Snapshot& snapshot, Time now);

std::string encode(const Findings& findings);
/// A file that is missing or damaged gives findings that are no longer valid.
Findings decodeFindings(std::string_view text);

}  // namespace farrier::slurm
