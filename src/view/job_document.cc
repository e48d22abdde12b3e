#include "view/job_document.h"

#include "base/text.h"

namespace farrier::view {
namespace {

/// Of a larger job's ranks, only those are listed about which there is something to say.
constexpr std::size_t kMostRanksListed = 64;

/// The lowest or the highest reading among the rank's GPUs.
std::optional<double> extremeOf(const RankActivity* activity,
                                std::optional<double> WorkingGpu::* reading, bool isHighest) {
  std::optional<double> extreme;
  for (const WorkingGpu& gpu : activity == nullptr ? std::vector<WorkingGpu>() : activity->gpus) {
    const auto value = gpu.*reading;
    if (value && (!extreme || (value > extreme) == isHighest)) extreme = value;
  }
  return extreme;
}

std::string remarksOn(const Rank& rank, const JobRecordStatus& job) {
  std::vector<std::string> remarks;
  const auto addIfIts = [&](const auto& about, const std::string& text) {
    if (about.pod == rank.pod && about.node == rank.node && !contains(remarks, text))
      remarks.push_back(text);
  };
  for (const JobIncident& incident : job.incidents) addIfIts(incident, incident.title);
  for (const RankDifference& difference : job.differences) addIfIts(difference, difference.measure);
  for (const Stall& stall : job.stalls) addIfIts(stall, "Stall");
  return join(remarks);
}

Document::Section describeRanks(const JobRecordStatus& job,
                                const std::map<std::string, NodeReportStatus>& reports) {
  Document::Section section{
      "Ranks",
      {},
      {{"POD", "NODE", "STATE", "CLOCK", "TEMP", "DRAW", "FROM", "UNTIL", "STANDS OUT"}}};
  for (const Rank& rank : job.ranks) {
    const std::string remarks = remarksOn(rank, job);
    const bool isListed =
        job.ranks.size() <= kMostRanksListed || !remarks.empty() ||
        (rank.state == RankState::Failed && section.table.size() <= kMostRanksListed);
    if (!isListed) continue;
    const auto report = rank.until ? reports.end() : reports.find(rank.node);
    const RankActivity* activity =
        report == reports.end() ? nullptr
                                : findBy(report->second.ranks, &RankActivity::podUid, rank.uid);
    const auto reading = [&](auto member, bool isHighest, std::string_view unit) {
      return rank.until ? "-" : figure(extremeOf(activity, member, isHighest), unit);
    };
    section.table.push_back({rank.pod, rank.node, std::string(nameOf(rank.state)),
                             reading(&WorkingGpu::megahertz, false, " MHz"),
                             reading(&WorkingGpu::celsius, true, " C"),
                             reading(&WorkingGpu::watts, false, " W"), describeTime(rank.from),
                             rank.until ? describeTime(*rank.until) : "-", orDash(remarks)});
  }
  if (job.ranks.size() > kMostRanksListed)
    section.line("The nodes are {}. Only the ranks that stand out are listed; `-o json` has all.",
                 someOf(job.latestNodes(), kMostRanksListed));
  if (job.isCutShort) section.line("The record has only the latest {} ranks.", job.ranks.size());
  return section;
}

std::string describeIncident(const JobIncident& incident) {
  constexpr std::array kOrigins{"An application or the hardware", "The hardware", "An application",
                                "Planned work"};
  std::string text = fmt::format("{}. {} caused it.", incident.title,
                                 kOrigins.at(static_cast<std::size_t>(incident.origin)));
  if (incident.harm == Harm::None) text = incident.title + ". It stops no job.";
  if (incident.harm == Harm::Evicted) text += " Farrier evicted the rank.";
  if (incident.harm == Harm::Fatal) text += " No rank survives that.";
  if (!incident.remediation.empty())
    text += fmt::format(" See Remediation {}.", incident.remediation);
  return text;
}

Document::Section describeHistory(const JobRecordStatus& job, Time now) {
  std::multimap<Time, std::vector<std::string>> rows;
  const auto add = [&](Time time, const std::string& node, const char* kind, std::string text) {
    rows.insert({time, {describeTime(time), orDash(node), kind, std::move(text)}});
  };
  const auto lengthOf = [&](Time from, std::optional<Time> until) {
    const auto length = std::chrono::round<std::chrono::seconds>(until.value_or(now) - from);
    return formatDuration(length) + (until ? "" : " so far");
  };
  for (const JobIncident& incident : job.incidents)
    add(incident.time, incident.node,
        incident.origin == IncidentOrigin::PlannedWork ? "Work" : "Fault",
        describeIncident(incident));
  for (const RankDifference& each : job.differences)
    add(each.time, each.node, each.measure.c_str(),
        capitalized(each.evidence) + (each.pointsAtHardware ? "." : ". That alone is no fault."));
  for (const Stall& stall : job.stalls)
    add(stall.from, stall.node, "Stall",
        fmt::format("No rank worked for {}.{}", lengthOf(stall.from, stall.until),
                    stall.pod.empty()
                        ? ""
                        : fmt::format(" The odd rank is {}: {}.", stall.pod, stall.evidence)));
  for (const Interruption& each : job.interruptions)
    add(each.from, each.node, "Interruption",
        fmt::format("The job was short of a rank for {}, which cost it {:.1f} GPU hours.",
                    lengthOf(each.from, each.until), gpuHoursLost(each, Time(), now)));
  Document::Section section{"During the run", {}, {{"TIME", "NODE", "KIND", "WHAT HAPPENED"}}};
  for (auto& [time, row] : rows) section.table.push_back(std::move(row));
  return section;
}

Document::Section describeNext(const JobRecordStatus& job) {
  Document::Section section{"Next"};
  std::set<std::string> nodes;
  if (const auto node = job.verdict.arguments.find("node"); node != job.verdict.arguments.end())
    nodes.insert(node->second);
  for (const RankDifference& each : job.differences) {
    if (each.pointsAtHardware && nodes.size() < 4) nodes.insert(each.node);
  }
  for (const std::string& node : nodes)
    section.line("`farrier explain {}` shows that node, and what Farrier does about it.", node);
  const bool hadTrouble = job.failedAt() || !job.stalls.empty() || !job.differences.empty();
  if (hadTrouble && job.latestNodes().size() > 1)
    section.line(
        "`farrier test job/{} -n {} --recipe collective` tests the network between the job's "
        "nodes, once they are free.",
        job.name, job.ns);
  return section;
}

}  // namespace

std::string_view stateOf(const JobRecordStatus& job) {
  if (job.openStall() != nullptr) return "Stalled";
  if (findBy(job.ranks, &Rank::state, RankState::Running) != nullptr) return "Running";
  return job.endedAt ? "Ended" : "Stopped";
}

double gpuHoursLost(const Interruption& interruption, Time from, Time until) {
  const Duration length =
      std::min(interruption.until.value_or(until), until) - std::max(interruption.from, from);
  return std::max(inHours(length), 0.0) * static_cast<double>(interruption.gpus);
}

Document documentOf(const JobRecordStatus& job,
                    const std::map<std::string, NodeReportStatus>& reports, Time now) {
  return {fmt::format("Job {}/{}: {}", job.ns, job.name, stateOf(job)),
          {describeHistory(job, now), describeRanks(job, reports), describeNext(job)},
          {job.verdict.text,
           fmt::format("It began at {}{}, on {}.", describeTime(job.startedAt),
                       job.endedAt ? " and ended at " + describeTime(*job.endedAt) : "",
                       counted(std::ssize(job.latestNodes()), "node"))}};
}

}  // namespace farrier::view
