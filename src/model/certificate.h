#pragma once

#include "model/gpu_record.h"

namespace farrier {

/// The record of a node's acceptance, which can be taken to another cluster.
struct Certificate {
  std::string node;
  std::string policy;
  Time startedAt;
  /// Unset while its release waits for approval.
  std::optional<Time> releasedAt;
  BurnIn burnIn;
  std::vector<GpuVerdict> results;
  std::vector<Nic> nics;
  std::vector<Pairing> pairings;
  /// What went wrong on the way.
  std::vector<IntakeFailure> failures;
  /// What was not tested.
  std::vector<std::string> notes;
  std::vector<GpuHistory> history;
};

}  // namespace farrier
