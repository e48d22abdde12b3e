#pragma once

#include "base/time.h"
#include "cli/output.h"

/// The commands that change a Slurm node. Each sets the node's state or its reason, which its agent
/// then reads.
namespace farrier::cli {

struct SlurmRequest {
  /// Such as "approve" or "intake start".
  std::string command;
  std::string hostList;
  std::string reason;
  bool untested = false;
  bool isDryRun = false;
};

bool isSlurmRequest(std::string_view command);
/// Changes no node unless the command applies to all of them.
Result<Shown> requestOfSlurm(const SlurmRequest& request, Time now);

}  // namespace farrier::cli
