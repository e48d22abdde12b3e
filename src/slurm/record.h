#pragma once

#include "decide/decision.h"

namespace farrier::slurm {

/// One run of farrier-burn. The decisions see it as a GpuTest's pod.
struct TestRun {
  /// The name of the GpuTest.
  std::string test;
  std::string testUid;
  Time startedAt;
  /// Empty if the run is a child of the agent, and not a Slurm job.
  std::string job;
  /// Set once it has ended. The message is farrier-burn's short report.
  std::optional<std::int64_t> exitCode;
  std::string message;
};

/// What the API server would store about one node. Its agent keeps this on the node's disk.
struct NodeRecord {
  /// Only what the decisions put on a Node. To them, a drain in Slurm is a taint.
  Node marks;
  /// Slurm has shown Farrier's drain since the marks asked for it.
  bool hasDrained = false;
  /// Since then, a person has put a reason of their own in the place of Farrier's.
  bool isTakenOver = false;
  /// Slurm has shown a note that keeps the node out. A drain that the agent takes over, such as a
  /// person's request, is in Slurm before that note.
  bool hasNoted = false;
  /// The boot in which the drain was last seen to hold. Slurm itself ends a drain when it reboots
  /// or suspends a node, so a drain that has gone is a person's resume only within this boot.
  std::string drainHeldIn;
  std::optional<GpuNode> gpuNode;
  /// Oldest first.
  std::vector<Remediation> remediations;
  std::vector<GpuTest> tests;
  std::vector<TestRun> runs;
  /// The latest of the things that are done only once, such as a notice to a job.
  std::vector<std::string> done;

  [[nodiscard]] bool keepsOut() const {
    return marks.isTainted() || marks.hasTaint(kIntakeTaintKey);
  }
  [[nodiscard]] bool ownsDrain() const { return hasDrained && !isTakenOver; }
  [[nodiscard]] Remediation* openRemediation();
  void noteDone(std::string id);
  /// Returns false if the effect needs more than a change to the record.
  bool apply(const decide::Effect& effect, Time now);
};

std::string encode(const NodeRecord& record);
/// Unset if the text is damaged. It fails if a later release wrote it.
Result<std::optional<NodeRecord>> decodeRecord(std::string_view text);

}  // namespace farrier::slurm
