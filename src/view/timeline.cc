#include "view/timeline.h"

#include <ranges>

#include "base/text.h"
#include "decide/repair/ladder.h"

namespace farrier::view {
namespace {

/// Moments of one instant stay in the order in which they were added.
class Moments {
 public:
  void add(Moment moment) { all_.emplace(moment.time, std::move(moment)); }
  std::vector<Moment> newestFirst() const {
    const auto moments = all_ | std::views::values | std::views::reverse;
    return {moments.begin(), moments.end()};
  }

 private:
  std::multimap<Time, Moment> all_;
};

void addFaults(const NodeDetail& detail, Moments& moments) {
  std::set<std::string> shownFaults;
  for (const Remediation& incident : detail.incidents) {
    for (const Cause& cause : incident.status.causes) {
      if (shownFaults.insert(cause.id).second)
        moments.add({cause.since, "Fault", cause.title, cause.evidence});
    }
  }
  if (!detail.report) return;
  for (const Fault& fault : detail.report->status.faults) {
    if (fault.firstSeen && !shownFaults.contains(fault.id()))
      moments.add({*fault.firstSeen, "Fault", fault.title(), fault.line});
  }
}

void addRepairs(const NodeDetail& detail, Moments& moments) {
  for (const Remediation& incident : detail.incidents) {
    for (const TimelineEntry& step : incident.status.steps)
      moments.add({step.time, "Repair", std::string(nameOf(step.name)), step.message});
    for (const DrainedPod& pod : incident.status.drain.pods) {
      if (pod.evictedAt) moments.add({*pod.evictedAt, "Repair", "Evicted", pod.name});
    }
  }
  const auto nameOfIncident = [](const Remediation& each) { return each.meta.name; };
  for (const PastRepair& past : detail.gpuNode.status.history) {
    if (findBy(detail.incidents, nameOfIncident, past.remediation) != nullptr) continue;
    moments.add({past.endedAt, "Repair", past.outcome,
                 fmt::format("{} for {}, with {}.", past.remediation,
                             past.causes.empty() ? "a test" : join(past.causes),
                             decide::describe(past.rung))});
  }
}

void addIntake(const Intake& intake, Moments& moments) {
  moments.add({intake.startedAt, "Intake", "Started"});
  if (const auto& run = intake.burnIn; run && run->passedAt)
    moments.add({*run->passedAt, "Intake", "Burn-in passed",
                 fmt::format("It passed the recipe {}.", run->recipe)});
  for (const IntakeFailure& failure : intake.failures)
    moments.add({failure.time, "Intake", failure.cause, failure.message});
  if (!intake.isOpen())
    moments.add({intake.since, "Intake", intake.waived ? "Waived" : "Passed", intake.reason.text});
}

void addPeople(const GpuNodeStatus& status, Moments& moments) {
  for (const auto& [from, until, reason] : status.holds) {
    moments.add({from, "Person", "Hold", reason});
    if (until) moments.add({*until, "Person", "Hold ended"});
  }
  // A release in the middle of a repair sets only the second of these.
  if (const auto releasedAt = std::max(status.releasedAt, status.dismissedAt))
    moments.add({*releasedAt, "Person", "Released", "The node was not tested."});
  if (status.rmaSince) moments.add({*status.rmaSince, "Service", "Marked for RMA"});
}

}  // namespace

std::vector<Moment> timelineOf(const NodeDetail& detail) {
  const GpuNodeStatus& status = detail.gpuNode.status;
  Moments moments;
  moments.add({detail.gpuNode.meta.createdAt, "Service", "First seen"});
  addFaults(detail, moments);
  for (const GpuTest& test : detail.tests) {
    if (const auto verdict = test.status.verdict) {
      moments.add({test.status.finishedAt.value_or(test.meta.createdAt), "Test",
                   std::string(nameOf(*verdict)), test.status.reason.text, test.meta.name});
    }
  }
  addRepairs(detail, moments);
  if (status.intake) addIntake(*status.intake, moments);
  for (const Outage& outage : status.outages) {
    if (outage.quarantinedAt) moments.add({*outage.quarantinedAt, "Service", "Quarantined"});
    if (!outage.until) continue;
    moments.add({*outage.until, "Service", "Outage over",
                 fmt::format("The node was out of service for {}. Cause: {}.",
                             formatDuration(std::chrono::round<std::chrono::seconds>(*outage.until -
                                                                                     outage.from)),
                             outage.cause)});
  }
  if (status.notReadySince) moments.add({*status.notReadySince, "Service", "NotReady"});
  addPeople(status, moments);
  return moments.newestFirst();
}

}  // namespace farrier::view
