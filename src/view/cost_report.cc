#include "view/cost_report.h"

#include <set>

#include "base/text.h"
#include "view/job_document.h"

namespace farrier::view {
namespace {

/// Adds up one period, from the GpuNodes and from the days that have been archived.
class Tally {
 public:
  Tally(Time from, Time until) : costs_{from, until} {}

  void addNode(const GpuNode& gpuNode) {
    const GpuNodeStatus& status = gpuNode.status;
    if (!countsSince(gpuNode, costs_.from) || gpuNode.meta.createdAt > costs_.until) return;
    // A GPU that has since been removed still counts for the time before, as its outage does.
    std::int64_t gpus = status.gpus;
    for (const Outage& outage : status.outages) {
      if (outage.until.value_or(costs_.until) >= costs_.from) gpus = std::max(gpus, outage.gpus);
      addOutage(gpuNode.meta.name, outage);
    }
    ++costs_.nodes;
    observe(gpuNode.meta.createdAt, status.nodeDeletedAt.value_or(costs_.until));
    const double hours =
        hoursWithin(gpuNode.meta.createdAt, status.nodeDeletedAt.value_or(costs_.until));
    costs_.gpuHours += hours * static_cast<double>(gpus);
    costs_.nodeHoursInService += hours;
    // A new node that fails again and again has one fault.
    if (const auto time = status.intake ? status.intake->lastFaultAt() : std::nullopt;
        time && isWithin(*time)) {
      ++costs_.faults;
      ++costs_.faultsBeforeJob;
    }
  }

  // A day that the period cuts gives its share of the hours, and its counts if most of it is
  // inside.
  void addDay(const ReportDay& day) {
    if (day.from + 24h > costs_.from) costs_.nodes += day.departed;
    if (day.from >= costs_.until) costs_.nodes -= day.arrived;
    const double share = hoursWithin(day.from, day.from + 24h) / 24;
    if (share <= 0) return;
    observe(day.from, day.from + 24h);
    const auto hours = [&](std::int64_t seconds) {
      return share * static_cast<double>(seconds) / 3600;
    };
    const std::int64_t counts = isWithin(day.from + 12h) ? 1 : 0;
    costs_.gpuHours += hours(day.gpuSeconds);
    costs_.nodeHoursInService += hours(day.nodeSeconds);
    for (const auto& [cause, outages, gpuSeconds, nodeSeconds] : day.causes) {
      addLoss({cause, counts * outages, hours(gpuSeconds), hours(nodeSeconds)});
      if (Outage::kindOf(cause) == Outage::Kind::Unplanned) costs_.failures += counts * outages;
    }
    for (const auto& [node, failures, gpuSeconds] : day.nodes)
      addToNode(node, counts * failures, hours(gpuSeconds));
    costs_.jobGpuHours += hours(day.jobGpuSeconds);
    if (counts == 0) return;
    costs_.jobsInterrupted += day.jobsInterrupted;
    costs_.faults += day.faults;
    costs_.faultsBeforeJob += day.faultsBeforeJob;
    costs_.neededPerson += day.neededPerson;
    for (const std::int64_t seconds : day.repairSeconds)
      costs_.repairTimes.emplace_back(seconds * 1s);
  }

  CostReport finish() && {
    constexpr std::size_t kWorstNodes = 10;
    costs_.gpuHours = std::max(0.0, costs_.gpuHours - costs_.intakeGpuHours);
    for (auto& [cause, loss] : losses_) costs_.losses.push_back(std::move(loss));
    std::ranges::sort(costs_.losses, [](const Loss& a, const Loss& b) {
      return std::tie(b.gpuHours, a.cause) < std::tie(a.gpuHours, b.cause);
    });
    auto& worst = costs_.worstNodes;
    for (auto& [node, loss] : nodes_) worst.push_back(std::move(loss));
    std::ranges::sort(worst, [](const NodeLoss& a, const NodeLoss& b) {
      return std::tie(b.gpuHours, a.node) < std::tie(a.gpuHours, b.node);
    });
    worst.resize(std::min(worst.size(), kWorstNodes));
    std::ranges::sort(costs_.repairTimes);
    return std::move(costs_);
  }

 private:
  [[nodiscard]] bool isWithin(Time time) const {
    return time >= costs_.from && time < costs_.until;
  }
  [[nodiscard]] double hoursWithin(Time from, Time until) const {
    return std::max(inHours(std::min(until, costs_.until) - std::max(from, costs_.from)), 0.0);
  }

  void observe(Time from, Time until) {
    firstSeen_ = std::min(firstSeen_, std::max(from, costs_.from));
    lastSeen_ = std::max(lastSeen_, std::min(until, costs_.until));
    costs_.observed = lastSeen_ - firstSeen_;
  }

  void addLoss(const Loss& more) {
    costs_.nodeHoursInService -= more.nodeHours;
    if (more.cause == Outage::kIntake) {
      costs_.intakeGpuHours += more.gpuHours;
      return;
    }
    Loss& loss = losses_.try_emplace(more.cause, more.cause).first->second;
    loss.outages += more.outages;
    loss.gpuHours += more.gpuHours;
    loss.nodeHours += more.nodeHours;
  }

  void addToNode(const std::string& node, std::int64_t failures, double gpuHours) {
    NodeLoss& loss = nodes_.try_emplace(node, node).first->second;
    loss.failures += failures;
    loss.gpuHours += gpuHours;
  }

  void addOutage(const std::string& node, const Outage& outage) {
    const Time until = outage.until.value_or(costs_.until);
    if (outage.from >= costs_.until || until < costs_.from) return;
    const double hours = hoursWithin(outage.from, until);
    const double gpuHours = hours * static_cast<double>(outage.gpus);
    addLoss({outage.cause, 1, gpuHours, hours});
    if (Outage::kindOf(outage.cause) != Outage::Kind::Unplanned) return;
    const std::int64_t isNew = isWithin(outage.from) ? 1 : 0;
    costs_.failures += isNew;
    addToNode(node, isNew, gpuHours);
    if (outage.until && until <= costs_.until) {
      costs_.repairTimes.push_back(until - outage.from);
      costs_.neededPerson += outage.quarantinedAt ? 1 : 0;
    } else {
      ++costs_.stillOut;
    }
    if (outage.hitJob.has_value()) costs_.faults += isNew;
    if (outage.hitJob == false) costs_.faultsBeforeJob += isNew;
  }

  CostReport costs_;
  Time firstSeen_ = Time::max();
  Time lastSeen_;
  std::map<std::string, Loss> losses_;
  std::map<std::string, NodeLoss> nodes_;
};

CostReport hoursOf(const std::vector<GpuNode>& gpuNodes, const std::vector<ReportMonth>& archive,
                   Time from, Time until) {
  Tally tally(from, until);
  for (const GpuNode& gpuNode : gpuNodes) tally.addNode(gpuNode);
  for (const ReportMonth& month : archive) {
    for (const ReportDay& day : month.status.days) tally.addDay(day);
  }
  return std::move(tally).finish();
}

Time mondayAfter(Time time) {
  const auto tomorrow = std::chrono::floor<std::chrono::days>(time) + std::chrono::days(1);
  return tomorrow + (std::chrono::Monday - std::chrono::weekday(tomorrow));
}

double gpuHoursOfKind(const std::vector<Loss>& losses, Outage::Kind kind) {
  double sum = 0;
  for (const Loss& loss : losses) sum += Outage::kindOf(loss.cause) == kind ? loss.gpuHours : 0;
  return sum;
}

}  // namespace

double CostReport::plannedGpuHours() const {
  return gpuHoursOfKind(losses, Outage::Kind::Planned);
}

double CostReport::unplannedGpuHours() const {
  return gpuHoursOfKind(losses, Outage::Kind::Unplanned);
}

double CostReport::notReadyGpuHours() const {
  const Loss* loss = findBy(losses, &Loss::cause, Outage::kNotReady);
  return loss == nullptr ? 0 : loss->gpuHours;
}

std::optional<double> CostReport::nodeHoursPerFailure() const {
  if (failures == 0) return std::nullopt;
  return std::max(0.0, nodeHoursInService) / static_cast<double>(failures);
}

std::optional<Duration> CostReport::timeBetweenFailures() const {
  return failures == 0 ? std::nullopt : std::optional(observed / failures);
}

std::optional<double> CostReport::availabilityPercent() const {
  if (gpuHours <= 0) return std::nullopt;
  return std::max(0.0, 100 * (1 - (lostGpuHours() / gpuHours)));
}

std::optional<double> CostReport::kilowattHours() const {
  std::optional<double> sum;
  for (const auto& [day, energy] : kilowattHoursByDay) sum = sum.value_or(0) + energy;
  return sum;
}

void JobCosts::add(const JobRecordStatus& job) {
  if (job.startedAt >= costs_.until || job.endedAt.value_or(costs_.until) < costs_.from) return;
  tally_.add(job);
  for (const Interruption& each : job.interruptions) {
    if (!counts_(each.node)) continue;
    costs_.jobsInterrupted += each.from >= costs_.from && each.from < costs_.until ? 1 : 0;
    costs_.jobGpuHours += gpuHoursLost(each, costs_.from, costs_.until);
  }
}

void JobCosts::finish() {
  constexpr std::size_t kMostListed = 10;
  for (decide::Offender& each : tally_.offenders()) {
    if (counts_(each.node) && costs_.offenders.size() < kMostListed)
      costs_.offenders.push_back(std::move(each));
  }
}

CostReport costReportOf(const std::vector<GpuNode>& gpuNodes, const std::vector<NodeUsage>& usages,
                        Time from, Time until, const std::vector<ReportMonth>& archive) {
  CostReport costs = hoursOf(gpuNodes, archive, from, until);
  for (Time begin = from; begin < until; begin = mondayAfter(begin))
    costs.weeks.push_back(hoursOf(gpuNodes, archive, begin, std::min(mondayAfter(begin), until)));
  for (Time begin = from; begin < until; begin = firstOfNextMonth(begin))
    costs.months.push_back(
        hoursOf(gpuNodes, archive, begin, std::min(firstOfNextMonth(begin), until)));

  std::set<std::string_view> names;
  for (const GpuNode& gpuNode : gpuNodes) names.insert(gpuNode.meta.name);
  for (const auto& [meta, usage] : usages) {
    const auto first = usage.wattHoursByDay.lower_bound(dayOf(from));
    const auto last = usage.wattHoursByDay.upper_bound(dayOf(until - 1ms));
    if (!names.contains(meta.name) || first == last) continue;
    ++costs.meteredNodes;
    for (auto day = first; day != last; ++day)
      costs.kilowattHoursByDay[day->first] += day->second / 1000;
  }
  return costs;
}

}  // namespace farrier::view
