#pragma once

#include "sim/replay/trace.h"

/// Reads what Slurm's accounting prints, with or without --parsable2.
namespace farrier::sim {

/// Whether the text has the header of `sacctmgr show event` or of `sacct`.
bool isSlurmListing(std::string_view text);

/// Each period in which a node was down or drained is a fault, unless its reason reads as planned.
Result<Trace> parseSlurmEvents(std::string_view text);

/// A job that ended as NODE_FAIL or REQUEUED.
struct LostJob {
  std::vector<std::string> nodes;
  Time end;
};

Result<std::vector<LostJob>> parseLostJobs(std::string_view sacctOutput);

}  // namespace farrier::sim
