#include "decide/lifecycle/override.h"

#include "base/text.h"
#include "decide/lifecycle/quarantine.h"

namespace farrier::decide {

bool isOverridden(const Situation& at, const GpuNodeStatus& status) {
  if (at.openRemediation() != nullptr) return false;
  if (at.isReleased()) return true;
  if (!at.taintWasLifted(status.quarantinedUid)) return false;
  return status.phase == NodePhase::Quarantined || status.dismissed != presentCauseIds(at);
}

void acceptOverride(const Situation& at, GpuNodeStatus& status) {
  reopen(status);
  status.dismissed = presentCauseIds(at);
  status.dismissedAt = at.now;
  status.disruptedSince.reset();
  for (PastRepair& past : status.history) past.counts = false;
  status.gpus = at.report == nullptr ? 0 : std::ssize(at.report->status.gpus);
}

// A dismissal is kept until its cause is known to be gone, or the agent has marked the fault as
// dismissed itself.
void forgetDismissals(const Situation& at, GpuNodeStatus& status) {
  if (!at.whyUnknown.empty()) return;
  const auto present = presentCauseIds(at);
  const auto isGone = [&](const std::string& id) { return !contains(present, id); };
  std::erase_if(status.dismissed, isGone);
  std::erase_if(status.excused, isGone);
}

std::optional<Time> untestedSince(const GpuNodeStatus& status) {
  const auto& intake = status.intake;
  const bool isWaived = intake && !intake->isOpen() && intake->waived;
  const auto since =
      isWaived ? std::max(status.dismissedAt, std::optional(intake->since)) : status.dismissedAt;
  return since > status.retestedAt ? since : std::nullopt;
}

void followRetest(const Situation& at, GpuNodeStatus& status) {
  const auto since = untestedSince(status);
  for (const GpuTest* test : at.tests) {
    const bool isOfAllGpus = test->spec.gpus.empty() && !test->spec.testsNetwork();
    if (since && isOfAllGpus && test->status.verdict == Verdict::Passed &&
        test->status.finishedAt > since)
      status.retestedAt = test->status.finishedAt;
  }
}

}  // namespace farrier::decide
