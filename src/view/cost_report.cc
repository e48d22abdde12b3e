#include "view/cost_report.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "view/document.h"

namespace farrier::view {
namespace {

/// Causes of a failed intake that say nothing about the node's hardware.
constexpr auto kCausesThatAreNoFault = std::to_array<std::string_view>(
    {kNoPartner, "Inconclusive", "TimedOut", "HealthUnknown", "InUse"});

double gpuHoursOf(std::int64_t gpus, Time from, Time until, const CostReport& costs) {
  const std::chrono::duration<double, std::ratio<3600>> span =
      std::min(until, costs.until) - std::max(from, costs.from);
  return static_cast<double>(gpus) * std::max(span.count(), 0.0);
}

bool overlaps(const Outage& outage, const CostReport& costs) {
  return outage.from <= costs.until && outage.until.value_or(costs.until) >= costs.from;
}

void addOutage(const Outage& outage, CostReport& costs, std::map<std::string, Loss>& losses) {
  if (!overlaps(outage, costs)) return;
  const double hours =
      gpuHoursOf(outage.gpus, outage.from, outage.until.value_or(costs.until), costs);
  if (outage.cause == Outage::kIntake) {
    costs.intakeGpuHours += hours;
    return;
  }
  Loss& loss = losses.try_emplace(outage.cause, outage.cause).first->second;
  ++loss.outages;
  loss.gpuHours += hours;
  if (outage.until) {
    costs.repairTimes.push_back(*outage.until - outage.from);
    costs.neededPerson += outage.quarantinedAt ? 1 : 0;
  } else {
    ++costs.stillOut;
  }
  if (!outage.hitJob.has_value() || outage.from < costs.from) return;
  ++costs.faults;
  costs.faultsBeforeJob += *outage.hitJob ? 0 : 1;
}

void addNode(const GpuNode& gpuNode, CostReport& costs, std::map<std::string, Loss>& losses) {
  const GpuNodeStatus& status = gpuNode.status;
  // A GPU that has since been removed still counts for the time before, as its outage does.
  std::int64_t gpus = status.gpus;
  for (const Outage& outage : status.outages) {
    if (outage.until.value_or(costs.until) >= costs.from) gpus = std::max(gpus, outage.gpus);
    addOutage(outage, costs, losses);
  }
  ++costs.nodes;
  costs.gpuHours +=
      gpuHoursOf(gpus, gpuNode.meta.createdAt, status.nodeDeletedAt.value_or(costs.until), costs);
  // A new node that fails again and again has one fault.
  const auto isCaughtFault = [&](const IntakeFailure& failure) {
    return failure.time >= costs.from && !contains(kCausesThatAreNoFault, failure.cause);
  };
  if (status.intake && std::ranges::any_of(status.intake->failures, isCaughtFault)) {
    ++costs.faults;
    ++costs.faultsBeforeJob;
  }
}

CostReport hoursOf(const std::vector<GpuNode>& gpuNodes, Time from, Time until) {
  CostReport costs{from, until};
  std::map<std::string, Loss> losses;
  for (const GpuNode& gpuNode : gpuNodes) addNode(gpuNode, costs, losses);
  costs.gpuHours = std::max(0.0, costs.gpuHours - costs.intakeGpuHours);
  for (auto& [cause, loss] : losses) costs.losses.push_back(std::move(loss));
  std::ranges::sort(costs.losses, [](const Loss& a, const Loss& b) {
    return std::tie(b.gpuHours, a.cause) < std::tie(a.gpuHours, b.cause);
  });
  std::ranges::sort(costs.repairTimes);
  return costs;
}

Time mondayAfter(Time time) {
  const auto tomorrow = std::chrono::floor<std::chrono::days>(time) + std::chrono::days(1);
  return tomorrow + (std::chrono::Monday - std::chrono::weekday(tomorrow));
}

/// By nearest rank, so each is a time that some repair took.
std::vector<std::pair<const char*, Duration>> quantilesOf(const std::vector<Duration>& sorted) {
  if (sorted.empty()) return {};
  const auto at = [&](std::size_t percent) {
    return sorted[(((sorted.size() * percent) + 99) / 100) - 1];
  };
  return {{"median", at(50)}, {"p90", at(90)}, {"longest", sorted.back()}};
}

double toThousandths(double value) {
  return std::round(value * 1000) / 1000;
}

std::string amount(double value) {
  return fmt::format("{:.{}f}", value, value < 10 ? 3 : 1);
}

std::string describeRepairs(const CostReport& costs) {
  std::vector<std::string> parts;
  for (const auto& [name, time] : quantilesOf(costs.repairTimes))
    parts.push_back(
        fmt::format("{} {}", name, formatDuration(std::chrono::round<std::chrono::seconds>(time))));
  const std::string times =
      parts.empty()
          ? "no outage has ended"
          : fmt::format("{} ({} ended, {} after a quarantine)", join(parts),
                        counted(std::ssize(costs.repairTimes), "outage"), costs.neededPerson);
  return costs.stillOut == 0
             ? times
             : fmt::format("{}; {} not ended yet", times, counted(costs.stillOut, "outage"));
}

Table tableOfWeeks(const std::vector<CostReport>& weeks) {
  Table table{{"WEEK FROM", "AVAILABILITY", "GPU HOURS LOST", "COSTLIEST CAUSE"}};
  for (const CostReport& week : weeks) {
    const auto percent = week.availabilityPercent();
    if (!percent) continue;
    table.push_back({dayOf(week.from), fmt::format("{:.3f}%", *percent),
                     amount(week.lostGpuHours()),
                     week.losses.empty() ? "-" : week.losses.front().cause});
  }
  return table.size() > 2 ? table : Table();
}

Json jsonOfHours(const CostReport& costs) {
  Json json{{"from", formatTime(costs.from)},
            {"until", formatTime(costs.until)},
            {"gpuHours", toThousandths(costs.gpuHours)},
            {"lostGpuHours", toThousandths(costs.lostGpuHours())},
            {"intakeGpuHours", toThousandths(costs.intakeGpuHours)},
            {"lostByCause", Json::array()}};
  if (const auto percent = costs.availabilityPercent())
    json["availabilityPercent"] = toThousandths(*percent);
  for (const Loss& loss : costs.losses)
    json["lostByCause"].push_back({{"cause", loss.cause},
                                   {"outages", loss.outages},
                                   {"gpuHours", toThousandths(loss.gpuHours)}});
  return json;
}

}  // namespace

double CostReport::lostGpuHours() const {
  double sum = 0;
  for (const Loss& loss : losses) sum += loss.gpuHours;
  return sum;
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

CostReport costReportOf(const std::vector<GpuNode>& gpuNodes, const std::vector<NodeUsage>& usages,
                        Time from, Time until) {
  CostReport costs = hoursOf(gpuNodes, from, until);
  for (Time begin = from; begin < until; begin = mondayAfter(begin))
    costs.weeks.push_back(hoursOf(gpuNodes, begin, std::min(mondayAfter(begin), until)));

  std::set<std::string_view> names;
  for (const GpuNode& gpuNode : gpuNodes) names.insert(gpuNode.meta.name);
  for (const auto& [meta, usage] : usages) {
    const auto first = usage.wattHoursByDay.lower_bound(dayOf(from));
    const auto last = usage.wattHoursByDay.upper_bound(dayOf(until));
    if (!names.contains(meta.name) || first == last) continue;
    ++costs.meteredNodes;
    for (auto day = first; day != last; ++day)
      costs.kilowattHoursByDay[day->first] += day->second / 1000;
  }
  return costs;
}

std::string describe(const CostReport& costs, const Screen& screen) {
  const auto availability = costs.availabilityPercent();
  const auto energy = costs.kilowattHours();
  const Table figures{
      {"MEASURE", "VALUE"},
      {"Availability",
       availability ? fmt::format("{:.3f}% of {} GPU hours", *availability, amount(costs.gpuHours))
                    : "unknown"},
      {"GPU hours lost", fmt::format("{}, and {} more were spent in intake",
                                     amount(costs.lostGpuHours()), amount(costs.intakeGpuHours))},
      {"Time to repair", describeRepairs(costs)},
      {"Faults caught",
       fmt::format("{} of {} before they affected a job", costs.faultsBeforeJob, costs.faults)},
      {"GPU energy", energy ? fmt::format("{} kWh, measured on {} of {}", amount(*energy),
                                          costs.meteredNodes, counted(costs.nodes, "node"))
                            : "unknown: no agent has measured any"}};
  Table losses{{"CAUSE", "OUTAGES", "GPU HOURS"}};
  for (const Loss& loss : costs.losses)
    losses.push_back({loss.cause, std::to_string(loss.outages), amount(loss.gpuHours)});
  return asText({fmt::format("{}, from {} to {}", counted(costs.nodes, "node"),
                             describeTime(costs.from), describeTime(costs.until)),
                 {{"", {}, figures},
                  {"GPU hours lost, by cause", {}, std::move(losses)},
                  {"By week", {}, tableOfWeeks(costs.weeks)},
                  {"",
                   {"Hours count from when Farrier first saw a node, and are lost while Farrier "
                    "keeps it out of service. Energy counts whole UTC days."}}}},
                screen);
}

Json asJson(const CostReport& costs) {
  Json json = jsonOfHours(costs);
  json.update({{"nodes", costs.nodes},
               {"repairs",
                {{"ended", costs.repairTimes.size()},
                 {"throughQuarantine", costs.neededPerson},
                 {"stillOut", costs.stillOut}}},
               {"faults", {{"total", costs.faults}, {"beforeJob", costs.faultsBeforeJob}}},
               {"energy", {{"meteredNodes", costs.meteredNodes}}},
               {"weeks", Json::array()}});
  for (const CostReport& week : costs.weeks) json["weeks"].push_back(jsonOfHours(week));
  for (const auto& [name, time] : quantilesOf(costs.repairTimes))
    json["repairs"][fmt::format("{}Seconds", name)] =
        std::chrono::round<std::chrono::seconds>(time).count();
  if (const auto energy = costs.kilowattHours())
    json["energy"]["kilowattHours"] = toThousandths(*energy);
  for (const auto& [day, energy] : costs.kilowattHoursByDay)
    json["energy"]["kilowattHoursByDay"][day] = toThousandths(energy);
  return json;
}

Table asRows(const CostReport& costs) {
  Table rows{{"measure", "of", "value", "unit"},
             {"from", "", formatTime(costs.from), ""},
             {"until", "", formatTime(costs.until), ""}};
  const auto add = [&](const char* measure, const std::string& of, std::optional<double> value,
                       const char* unit) {
    if (value) rows.push_back({measure, of, fmt::format("{}", toThousandths(*value)), unit});
  };
  const auto count = [&](const char* measure, const std::string& of, std::int64_t value) {
    rows.push_back({measure, of, std::to_string(value), ""});
  };
  count("nodes", "", costs.nodes);
  add("availability", "", costs.availabilityPercent(), "percent");
  add("capacity", "", costs.gpuHours, "GPU hours");
  add("intake", "", costs.intakeGpuHours, "GPU hours");
  add("lost", "", costs.lostGpuHours(), "GPU hours");
  for (const Loss& loss : costs.losses) {
    add("lost by cause", loss.cause, loss.gpuHours, "GPU hours");
    count("outages by cause", loss.cause, loss.outages);
  }
  count("outages", "ended", std::ssize(costs.repairTimes));
  count("outages", "through quarantine", costs.neededPerson);
  count("outages", "still out", costs.stillOut);
  for (const auto& [name, time] : quantilesOf(costs.repairTimes))
    add("time to repair", name, std::chrono::duration<double>(time).count(), "seconds");
  count("faults", "total", costs.faults);
  count("faults", "before a job", costs.faultsBeforeJob);
  count("metered nodes", "", costs.meteredNodes);
  add("energy", "", costs.kilowattHours(), "kWh");
  for (const auto& [day, energy] : costs.kilowattHoursByDay)
    add("energy by day", day, energy, "kWh");
  return rows;
}

}  // namespace farrier::view
