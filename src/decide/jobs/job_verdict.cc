#include "decide/jobs/job_verdict.h"

#include "base/text.h"
#include "decide/reasons/reasons.h"

namespace farrier::decide {
namespace {

/// The latest incident with this origin, among those that did harm or among those that did not.
const JobIncident* latestIncident(const JobRecordStatus& job, IncidentOrigin origin, bool didHarm) {
  const JobIncident* latest = nullptr;
  for (const JobIncident& each : job.incidents) {
    if (each.origin == origin && (each.harm != Harm::None) == didHarm &&
        (latest == nullptr || each.time > latest->time))
      latest = &each;
  }
  return latest;
}

/// Names the node with the most differences that point at the hardware.
std::optional<Reason> reasonOfDifferences(const JobRecordStatus& job) {
  std::map<std::string, int> counts;
  for (const RankDifference& each : job.differences) {
    if (each.pointsAtHardware) ++counts[each.node];
  }
  if (counts.empty()) return std::nullopt;
  const std::string& node =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  std::vector<std::string> evidence;
  for (const RankDifference& each : job.differences) {
    if (each.node == node) evidence.push_back(each.evidence);
  }
  Reason reason = because<"JobRankDiffers">(
      findBy(job.differences, &RankDifference::node, node)->pod, node, join(evidence, "; "));
  if (counts.size() > 1) appendNote(reason, because<"MoreRanksDiffer">(counts.size()));
  return reason;
}

Reason reasonOfStall(const Stall& stall) {
  const std::string time = describeTime(stall.from);
  if (stall.until)
    return stall.pod.empty() ? because<"JobWasStalled">(time)
                             : because<"JobWasStalledBy">(time, stall.pod, stall.node);
  return stall.pod.empty() ? because<"JobStalledEvenly">(time)
                           : because<"JobStalled">(time, stall.pod, stall.node, stall.evidence);
}

Reason reasonOfHardware(const JobRecordStatus& job) {
  const auto differs = reasonOfDifferences(job);
  if (const JobIncident* fault = latestIncident(job, IncidentOrigin::Hardware, true)) {
    Reason reason = because<"JobHardwareFault">(fault->node, fault->title, fault->pod);
    if (differs && differs->arguments.at("node") != fault->node) appendNote(reason, *differs);
    return reason;
  }
  if (differs) return *differs;
  if (const JobIncident* error = latestIncident(job, IncidentOrigin::Unknown, true))
    return because<"JobGpuError">(error->pod, error->node, error->title);
  if (const JobIncident* error = latestIncident(job, IncidentOrigin::Application, true))
    return because<"JobApplicationError">(error->pod, error->title);
  if (const JobIncident* work = latestIncident(job, IncidentOrigin::PlannedWork, true))
    return because<"JobEvictedForWork">(work->pod, work->node, work->title);
  if (const auto& all = job.incidents; !all.empty())
    return because<"JobNodeWarning">(all.back().node, all.back().pod, all.back().title);
  return job.wasCompared ? because<"JobNothingFound">() : because<"JobNotCompared">();
}

JobNotice noticeFor(const JobRecordStatus& job, const std::string& pod, std::string id,
                    const char* reason, const std::string& note) {
  const auto named = std::ranges::find(job.ranks.rbegin(), job.ranks.rend(), pod, &Rank::pod);
  const Rank& rank = named == job.ranks.rend() ? job.ranks.back() : *named;
  return {{rank.pod, job.ns, rank.uid}, job.owner, std::move(id), reason, printable(note)};
}

}  // namespace

Reason verdictOf(const JobRecordStatus& job) {
  if (const Stall* stall = job.openStall()) return reasonOfStall(*stall);
  Reason reason = reasonOfHardware(job);
  if (!job.stalls.empty()) appendNote(reason, reasonOfStall(job.stalls.back()));
  return reason;
}

std::vector<JobNotice> noticesOfJob(const JobRecordStatus& before, const JobRecordStatus& after) {
  std::vector<JobNotice> notices;
  if (after.ranks.empty()) return notices;
  if (const Stall* stall = after.openStall(); stall != nullptr && before.openStall() == nullptr)
    notices.push_back(noticeFor(after, stall->pod, "stall/" + formatTime(stall->from),
                                "GpuJobStalled", after.verdict.text));
  if (const auto differs = reasonOfDifferences(after);
      differs && differs != reasonOfDifferences(before))
    notices.push_back(noticeFor(after, differs->arguments.at("pod"), differs->text,
                                "GpuRankDiffers", differs->text));
  const bool endedBadly = std::ranges::any_of(after.ranks, [&](const Rank& rank) {
    return rank.state == RankState::Failed && rank.until >= after.endedAt.value_or(Time()) - 15min;
  });
  if (after.endedAt && !before.endedAt && endedBadly)
    notices.push_back(noticeFor(after, findBy(after.ranks, &Rank::state, RankState::Failed)->pod,
                                "end/" + formatTime(*after.endedAt), "GpuJobVerdict",
                                after.verdict.text));
  return notices;
}

}  // namespace farrier::decide
