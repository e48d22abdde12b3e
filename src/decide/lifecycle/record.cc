#include "decide/lifecycle/record.h"

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMaxRebootsKept = 100;

constexpr std::string_view kNotTainted =
    "It registered again and is NOT tainted, since no policy allows that. ";

/// A person who untaints a node vouches for it as it is now.
void acceptOverride(const Situation& at, GpuNodeStatus& status) {
  status.phase = NodePhase::InService;
  status.quarantinedUid.clear();
  status.dismissed = standingIds(at);
  status.reboots.clear();
  status.gpus = at.report == nullptr ? 0 : at.report->status.testableGpus();
}

void quarantine(GpuNodeStatus& status, const std::string& nodeUid, const std::string& reason) {
  status.phase = NodePhase::Quarantined;
  status.quarantinedUid = nodeUid;
  status.reason = reason;
}

void settle(const Situation& at, const RemediationStatus& ended, GpuNodeStatus& status) {
  status.phase = NodePhase::InService;
  if (ended.treated && !ended.rebootFrom.empty()) status.reboots.push_back(at.now);
  if (status.reboots.size() > kMaxRebootsKept) status.reboots.erase(status.reboots.begin());
  if (ended.overridden) acceptOverride(at, status);
  if (ended.phase == RepairPhase::Failed) quarantine(status, ended.nodeUid, ended.reason);
}

/// Returns a notice if the incident ended in a way that its Remediation cannot announce.
std::optional<Notice> followIncident(const Situation& at, GpuNodeStatus& status) {
  const Remediation* latest = at.latestRemediation();
  if (latest != nullptr && latest->spec.incident >= status.incidents) {
    status.incidents = latest->spec.incident;
    status.remediation = latest->meta.name;
    if (latest->status.isOpen()) {
      if (latest->status.isPastTaint()) status.phase = NodePhase::Repairing;
      status.reason = latest->status.reason;
    } else if (std::exchange(status.settledIncidents, status.incidents) < status.incidents) {
      settle(at, latest->status, status);
    }
    return std::nullopt;
  }
  const bool deletedWhileOpen =
      std::exchange(status.settledIncidents, status.incidents) < status.incidents;
  if (!deletedWhileOpen || status.phase != NodePhase::Repairing) return std::nullopt;
  quarantine(
      status, at.node == nullptr ? "" : at.node->meta.uid,
      fmt::format("Remediation {} was deleted in the middle of the repair.", status.remediation));
  return Notice{true, "Quarantined", fmt::format("{} {}", status.reason, howToRelease(at.name))};
}

std::string_view whyIgnored(const Fault& fault) {
  if (fault.dismissed) return "a person dismissed it";
  return fault.historical ? "it was logged before the agent first ran"
                          : "it does not call for a repair";
}

/// The node's latest finished test, if a person asked for it and it failed.
const GpuTest* failedByHand(const Situation& at) {
  if (at.tests.empty()) return nullptr;
  const GpuTest* latest =
      std::ranges::max(at.tests, {}, [](const GpuTest* test) { return test->status.finishedAt; });
  return latest->spec.remediation.empty() && latest->status.verdict == Verdict::Failed ? latest
                                                                                       : nullptr;
}

std::string whyInService(const Situation& at) {
  if (!at.causes.empty()) return fmt::format("Saw {}.", summarise(at.causes));
  if (const GpuTest* test = failedByHand(at)) {
    return fmt::format("It failed GpuTest {}, which starts no repair. {}", test->meta.name,
                       test->status.reason);
  }
  if (!at.doubt.empty()) return fmt::format("Health unknown: {}.", at.doubt);
  if (const auto dismissed = allCauses(at); !dismissed.empty()) {
    return fmt::format("A person put it back in service in spite of {}.", summarise(dismissed));
  }
  const auto faults = faultsOf(at);
  const auto& unreadable = at.report->status.unreadable;
  if (faults.empty()) {
    return unreadable.empty()
               ? "No faults."
               : fmt::format("No faults seen, but its agent cannot read {}.", unreadable.front());
  }
  const Fault& gravest = *std::ranges::max_element(faults, {}, &Fault::action);
  const auto others = faults.size() > 1 ? fmt::format(" and {} more", faults.size() - 1) : "";
  return fmt::format("Ignoring {}{}: {}.", gravest.title(), others, whyIgnored(gravest));
}

// A dismissal is kept until its cause is known to be gone, or the agent has taken it over.
void forgetDismissals(const Situation& at, GpuNodeStatus& status) {
  if (!at.doubt.empty()) return;
  const auto standing = standingIds(at);
  std::erase_if(status.dismissed, [&](const std::string& id) { return !contains(standing, id); });
}

void followNode(const Situation& at, GpuNodeStatus& status) {
  status.policy = at.policy == nullptr ? "" : at.policy->meta.name;
  status.faultOverrides = overridesOf(at);
  status.gpus = at.expectedGpus();
  if (at.node == nullptr) {
    status.nodeDeletedAt = status.nodeDeletedAt.value_or(at.now);
    return;
  }
  status.nodeDeletedAt.reset();
  if (at.isQuarantined() && at.node->isTainted()) status.quarantinedUid = at.node->meta.uid;
}

/// Says so when a quarantined node takes work, which rule 1 leaves Farrier no way to stop.
std::optional<Notice> flagMissingTaint(const Situation& at, GpuNodeStatus& status) {
  if (status.phase != NodePhase::Quarantined || at.node == nullptr) return std::nullopt;
  const bool flagged = status.reason.starts_with(kNotTainted);
  if (flagged && at.node->isTainted()) status.reason.erase(0, kNotTainted.size());
  if (flagged || at.node->isTainted() || at.restraint.empty()) return std::nullopt;
  status.reason.insert(0, kNotTainted);
  return Notice{true, "QuarantineNotEnforced", status.reason};
}

/// Whether a person has removed the taint, with no open Remediation there to notice.
bool isOverridden(const Situation& at, const GpuNodeStatus& status) {
  if (at.openRemediation() != nullptr || !at.taintWasLifted(status.quarantinedUid)) return false;
  return status.phase == NodePhase::Quarantined || status.dismissed != standingIds(at);
}

}  // namespace

Decision keepRecord(const Situation& situation) {
  if (situation.record == nullptr)
    return {.effect = Create<GpuNode>{{.meta = {.name = situation.name}}}};
  GpuNode record = *situation.record;
  GpuNodeStatus& status = record.status;
  followNode(situation, status);
  forgetDismissals(situation, status);
  auto notice = followIncident(situation, status);

  const bool overridden = isOverridden(situation, status);
  if (overridden) {
    acceptOverride(situation, status);
    status.releasedAt = situation.now;
    notice =
        Notice{false, "Released", "Someone removed the taint, so the node is back in service."};
  }
  if (auto warning = flagMissingTaint(situation, status)) notice = std::move(warning);
  if (status.phase == NodePhase::InService && situation.openRemediation() == nullptr) {
    status.reason = whyInService(situation);
  }

  if (status == situation.record->status) {
    if (!situation.doubt.empty()) return {};
    return {.wakeAt = situation.report->status.updatedAt + kSilentAfter};
  }
  Decision decision{.effect = WriteStatus<GpuNode>{std::move(record)}, .notice = std::move(notice)};
  return overridden ? onceConfirmed(std::move(decision)) : decision;
}

}  // namespace farrier::decide
