#include "decide/lifecycle/archive.h"

#include <span>

#include "base/text.h"

namespace farrier::decide {
namespace {

constexpr std::chrono::days kDay{1};

using Months = std::map<std::string, ReportMonth>;

/// Adds the figures of one node or one job to copies of the ReportMonths that lack them.
class MonthWriter {
 public:
  MonthWriter(const Months& stored, std::string node, std::string id, Time now)
      : stored_(stored),
        node_(std::move(node)),
        id_(std::move(id)),
        now_(now),
        keptFrom_(now - kCostsKeptFor) {}

  void addInterruption(const Interruption& interruption) {
    ++dayAt(interruption.from).jobsInterrupted;
    spread(interruption.from, interruption.until.value_or(now_),
           [&](ReportDay& day, std::int64_t seconds) {
             day.jobGpuSeconds += seconds * interruption.gpus;
           });
  }

  void addLife(const GpuNode& gpuNode) {
    const GpuNodeStatus& status = gpuNode.status;
    const Time from = gpuNode.meta.createdAt;
    const Time until = status.nodeDeletedAt.value_or(now_);
    std::int64_t gpus = status.gpus;
    for (const Outage& outage : status.outages) gpus = std::max(gpus, outage.gpus);
    spread(from, until, [&](ReportDay& day, std::int64_t seconds) {
      day.nodeSeconds += seconds;
      day.gpuSeconds += seconds * gpus;
    });
    ++dayAt(std::max(from, keptFrom_)).arrived;
    ++dayAt(until).departed;
    if (const auto time = status.intake ? status.intake->lastFaultAt() : std::nullopt) {
      ++dayAt(*time).faults;
      ++dayAt(*time).faultsBeforeJob;
    }
  }

  void addOutage(const Outage& outage) {
    constexpr std::size_t kMostRepairTimes = 500;
    const Time until = outage.until.value_or(now_);
    const bool isFailure = Outage::kindOf(outage.cause) == Outage::Kind::Unplanned;
    spread(outage.from, until, [&](ReportDay& day, std::int64_t seconds) {
      CauseTotal& total = totalOf(day, outage.cause);
      total.nodeSeconds += seconds;
      total.gpuSeconds += seconds * outage.gpus;
      if (isFailure) totalOfNode(day).gpuSeconds += seconds * outage.gpus;
    });
    ++totalOf(dayAt(outage.from), outage.cause).outages;
    if (!isFailure) return;
    ReportDay& first = dayAt(outage.from);
    ++totalOfNode(first).failures;
    first.faults += outage.hitJob.has_value() ? 1 : 0;
    first.faultsBeforeJob += outage.hitJob == false ? 1 : 0;
    ReportDay& last = dayAt(until);
    if (last.repairSeconds.size() == kMostRepairTimes) return;
    last.repairSeconds.push_back((until - outage.from) / 1s);
    last.neededPerson += outage.quarantinedAt ? 1 : 0;
  }

  /// The next write; unset when every month has the figures.
  std::optional<Effect> nextWrite() {
    constexpr std::size_t kMostIds = 2000;
    constexpr std::size_t kWorstNodes = 20;
    for (const auto& [name, month] : stored_) {
      if (name < monthOf(keptFrom_)) return Delete<ReportMonth>{month.meta};
    }
    for (auto& [name, month] : months_) {
      auto& [days, added] = month.status;
      if (name < monthOf(keptFrom_) || contains(added, id_)) continue;
      if (added.size() >= kMostIds) added.erase(added.begin());
      added.push_back(id_);
      std::ranges::sort(days, {}, &ReportDay::from);
      for (ReportDay& day : days) {
        std::ranges::sort(day.nodes, std::greater(), &NodeTotal::gpuSeconds);
        day.nodes.resize(std::min(day.nodes.size(), kWorstNodes));
      }
      return WriteReportMonth{std::move(month)};
    }
    return std::nullopt;
  }

 private:
  ReportDay& dayAt(Time time) {
    const std::string name = monthOf(time);
    const auto stored = stored_.find(name);
    const auto [month, isNew] = months_.try_emplace(name, ReportMonth{{name}});
    if (isNew && stored != stored_.end()) month->second = stored->second;
    auto& days = month->second.status.days;
    const Time midnight = std::chrono::floor<std::chrono::days>(time);
    ReportDay* day = findBy(days, &ReportDay::from, midnight);
    return day != nullptr ? *day : days.emplace_back(midnight);
  }

  void spread(Time from, Time until, const auto& add) {
    for (Time begin = std::max(from, keptFrom_); begin < until;) {
      const Time end = std::min<Time>(until, std::chrono::floor<std::chrono::days>(begin) + kDay);
      add(dayAt(begin), (end - begin) / 1s);
      begin = end;
    }
  }

  static CauseTotal& totalOf(ReportDay& day, const std::string& cause) {
    constexpr std::size_t kMostCauses = 50;
    if (CauseTotal* known = findBy(day.causes, &CauseTotal::cause, cause)) return *known;
    const bool fits =
        day.causes.size() < kMostCauses || Outage::kindOf(cause) != Outage::Kind::Unplanned;
    CauseTotal* other = fits ? nullptr : findBy(day.causes, &CauseTotal::cause, "Other");
    return other != nullptr ? *other : day.causes.emplace_back(fits ? cause : "Other");
  }

  NodeTotal& totalOfNode(ReportDay& day) const {
    NodeTotal* known = findBy(day.nodes, &NodeTotal::node, node_);
    return known != nullptr ? *known : day.nodes.emplace_back(node_);
  }

  const Months& stored_;
  std::string node_;
  std::string id_;
  Time now_;
  Time keptFrom_;
  Months months_;
};

}  // namespace

Decision archiveOldOutages(const Situation& situation) {
  const auto& outages = situation.gpuNode->status.outages;
  if (outages.size() < Outage::kMostKept) return {};
  constexpr std::ptrdiff_t kMoved = Outage::kMostKept / 2;
  if (situation.reportMonths != nullptr) {
    MonthWriter writer(*situation.reportMonths, situation.name,
                       shortHash(situation.gpuNode->meta.uid + formatTime(outages.front().from)),
                       situation.now);
    for (const Outage& outage : std::span(outages).first(kMoved)) writer.addOutage(outage);
    if (auto write = writer.nextWrite()) return {.effect = std::move(write)};
  }
  GpuNodeStatus status = situation.gpuNode->status;
  status.outages.erase(status.outages.begin(), status.outages.begin() + kMoved);
  return storeStatus(situation, std::move(status));
}

std::optional<Effect> archiveNode(const Situation& at) {
  if (at.reportMonths == nullptr || at.gpuNode->status.reason.text.empty()) return std::nullopt;
  MonthWriter writer(*at.reportMonths, at.name, shortHash(at.gpuNode->meta.uid), at.now);
  writer.addLife(*at.gpuNode);
  for (const Outage& outage : at.gpuNode->status.outages) writer.addOutage(outage);
  return writer.nextWrite();
}

std::optional<Effect> archiveJob(const JobRecord& job, const Months& months, Time now) {
  if (job.status.interruptions.empty()) return std::nullopt;
  MonthWriter writer(months, "", shortHash(job.meta.uid), now);
  for (const Interruption& each : job.status.interruptions) writer.addInterruption(each);
  return writer.nextWrite();
}

}  // namespace farrier::decide
