#include "decide/jobs/incidents.h"

#include "base/text.h"
#include "decide/jobs/fault_origin.h"
#include "decide/jobs/fault_victims.h"

namespace farrier::decide {
namespace {

constexpr std::size_t kMostIncidents = 100;
constexpr std::size_t kMostInterruptions = 500;
/// A sensor is read some seconds after the fault that ended the pod.
constexpr Duration kSensorLag = 30s;
/// A rank may live this long after a fault, until its collective times out.
constexpr Duration kTimeToDie = 15min;

bool ranThrough(const Rank& rank, Time time) {
  return time >= rank.from && time <= rank.until.value_or(time) + kSensorLag;
}

void add(JobIncident incident, const Rank& rank, std::vector<JobIncident>& incidents) {
  incident.node = rank.node;
  incident.pod = rank.pod;
  incident.title = shorten(printable(incident.title), 120);
  const auto known = std::ranges::find_if(incidents, [&](const JobIncident& each) {
    return each.pod == rank.pod && each.title == incident.title && ranThrough(rank, each.time);
  });
  if (known != incidents.end()) {
    known->harm = std::max(known->harm, incident.harm);
    if (!incident.remediation.empty()) known->remediation = incident.remediation;
    return;
  }
  incidents.push_back(std::move(incident));
  if (incidents.size() <= kMostIncidents) return;
  // A workload can cause its own errors without end, and must not push a node's fault out.
  incidents.erase(std::ranges::min_element(incidents, {}, [](const JobIncident& each) {
    return std::tuple(each.origin == IncidentOrigin::Hardware, each.harm, each.time,
                      std::string_view(each.pod), std::string_view(each.title));
  }));
}

/// When the rank first met the fault; unset if it never did.
std::optional<Time> timeOf(const Fault& fault, const Rank& rank) {
  const Time first = fault.firstSeen.value_or(Time());
  if (ranThrough(rank, first)) return first;
  if (fault.measured)
    return first < rank.from && !rank.until ? std::optional(rank.from) : std::nullopt;
  return ranThrough(rank, fault.lastSeen.value_or(first)) ? fault.lastSeen : std::nullopt;
}

void addFaults(const Rank& rank, const Snapshot& node, std::vector<JobIncident>& incidents) {
  const Pod pod{.meta = {.uid = rank.uid},
                .usesGpu = true,
                .load = {.gpuUnits = static_cast<double>(rank.gpus)},
                .placedAt = rank.from};
  for (const Fault& fault : faultsOf(node)) {
    const auto time = timeOf(fault, rank);
    const bool isOnGpu = fault.device.empty() && !fault.address.empty();
    if (!time || fault.historical || (isOnGpu && !hadGpuOf(fault, *time, pod, node))) continue;
    Harm harm = fault.action == Action::None || fault.action == Action::KeepOff ? Harm::None
                                                                                : Harm::Possible;
    if (harm == Harm::Possible && endsAllWork(fault.code, fault.address, node)) harm = Harm::Fatal;
    const Fault& reported = *findBy(node.report->status.faults, &Fault::id, fault.id());
    add({.time = *time, .title = fault.title(), .origin = originOf(reported, node), .harm = harm},
        rank, incidents);
  }
}

// A reboot clears a fault from the report, but not from its repair.
void addRepair(const Rank& rank, const Remediation& repair, const Snapshot& node,
               std::vector<JobIncident>& incidents) {
  const RemediationStatus& status = repair.status;
  const DrainedPod* drained = findBy(status.drain.pods, &DrainedPod::uid, rank.uid);
  const bool wasEvicted = drained != nullptr && drained->evictedAt;
  if (wasEvicted && status.causes.empty() && status.work) {
    add({.time = drained->evictedAt.value_or(rank.from),
         .title = status.work->title,
         .origin = IncidentOrigin::PlannedWork,
         .harm = Harm::Evicted,
         .remediation = repair.meta.name},
        rank, incidents);
  }
  for (const Cause& cause : status.causes) {
    const bool isOfOthersGpu = !cause.address.empty() && rank.gpus < node.installedGpus();
    if (!wasEvicted && !ranThrough(rank, cause.since)) continue;
    Harm harm = isOfOthersGpu || cause.action == Action::KeepOff ? Harm::None : Harm::Possible;
    if (harm == Harm::Possible && endsAllWork(cause.code, cause.address, node)) harm = Harm::Fatal;
    if (wasEvicted) harm = std::max(harm, Harm::Evicted);
    const Time time = std::clamp(cause.since, rank.from, rank.until.value_or(Time::max()));
    add({.time = time,
         .title = cause.title,
         .origin = mayBeHang(cause.code, node) ? IncidentOrigin::Unknown : IncidentOrigin::Hardware,
         .harm = harm,
         .remediation = repair.meta.name},
        rank, incidents);
  }
}

/// When a fault of the rank's node took the rank from its job; unset if none did.
std::optional<Time> lostAt(const Rank& rank, const std::vector<JobIncident>& incidents) {
  std::optional<Time> first;
  if (!rank.endedEarly() || !rank.until) return first;
  const Time until = *rank.until;
  for (const JobIncident& incident : incidents) {
    if (incident.pod != rank.pod || incident.origin != IncidentOrigin::Hardware ||
        !ranThrough(rank, incident.time))
      continue;
    const bool diedOfIt = incident.harm != Harm::None && rank.state == RankState::Failed &&
                          until - incident.time <= kTimeToDie;
    if (incident.harm == Harm::Fatal || diedOfIt) {
      first = std::min(first.value_or(until), incident.time);
    } else if (incident.harm == Harm::Evicted) {
      first = first.value_or(until);
    }
  }
  return first;
}

std::int64_t gpusAt(Time time, const std::vector<Rank>& ranks) {
  std::int64_t gpus = 0;
  for (const Rank& rank : ranks) gpus += rank.ranAt(time) ? rank.gpus : 0;
  return gpus;
}

void endIfWhole(const JobRecordStatus& job, Interruption& interruption) {
  std::int64_t gpus = 0;
  Time wholeAt = interruption.from;
  for (const Rank& rank : job.ranks) {
    // A rank that has done its work needs no replacement.
    if (rank.endedEarly() || rank.until.value_or(Time::max()) < interruption.from) continue;
    gpus += rank.gpus;
    wholeAt = std::max(wholeAt, rank.from);
  }
  if (job.endedAt) interruption.until = std::max(*job.endedAt, interruption.from);
  if (gpus >= interruption.gpus) interruption.until = wholeAt;
}

}  // namespace

void addIncidents(const Rank& rank, const Snapshot& node, std::vector<JobIncident>& incidents) {
  if (node.report != nullptr) addFaults(rank, node, incidents);
  for (const Remediation* repair : node.remediations) addRepair(rank, *repair, node, incidents);
  const auto downAt = node.gpuNode == nullptr ? std::nullopt : node.gpuNode->status.notReadySince;
  // A host that goes down just after the rank has left is most often being rebooted for its repair.
  if (downAt && rank.ranAt(*downAt)) {
    add({.time = *downAt,
         .title = "a host that does not answer",
         .origin = IncidentOrigin::Hardware,
         .harm = rank.endedEarly() ? Harm::Fatal : Harm::Possible},
        rank, incidents);
  }
}

void followInterruptions(JobRecordStatus& job) {
  auto& all = job.interruptions;
  for (const Rank& rank : job.ranks) {
    const auto from = lostAt(rank, job.incidents);
    // Faults that come while the job is down already, or that have been counted, add nothing.
    if (!from || (!all.empty() && *from <= all.back().until.value_or(Time::max()))) continue;
    if (all.size() == kMostInterruptions) all.erase(all.begin());
    all.push_back({.from = *from, .node = rank.node, .gpus = gpusAt(*from, job.ranks)});
  }
  if (!all.empty() && !all.back().until) endIfWhole(job, all.back());
}

}  // namespace farrier::decide
