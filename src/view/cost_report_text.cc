// A CostReport as text, as JSON and as rows.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "view/cost_report.h"
#include "view/document.h"

namespace farrier::view {
namespace {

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

std::string describeFailures(const CostReport& costs) {
  const auto perNode = costs.nodeHoursPerFailure();
  const auto inFleet = costs.timeBetweenFailures();
  if (!perNode || !inFleet) return costs.nodes == 0 ? "unknown" : "no node has failed";
  return fmt::format("{} hours for one node, and {} for all the nodes together ({})",
                     amount(*perNode),
                     formatDuration(std::chrono::round<std::chrono::seconds>(*inFleet)),
                     counted(costs.failures, "failure"));
}

Table tableOfParts(const char* heading, const std::vector<CostReport>& parts) {
  Table table{{heading, "AVAILABILITY", "GPU HOURS LOST", "OF THEM PLANNED", "COSTLIEST CAUSE"}};
  for (const CostReport& part : parts) {
    const auto percent = part.availabilityPercent();
    if (!percent) continue;
    table.push_back({dayOf(part.from), fmt::format("{:.3f}%", *percent),
                     amount(part.lostGpuHours()), amount(part.plannedGpuHours()),
                     part.losses.empty() ? "-" : part.losses.front().cause});
  }
  return table.size() > 2 ? table : Table();
}

Json jsonOfHours(const CostReport& costs) {
  Json json{{"from", formatTime(costs.from)},
            {"until", formatTime(costs.until)},
            {"gpuHours", toThousandths(costs.gpuHours)},
            {"lostGpuHours", toThousandths(costs.lostGpuHours())},
            {"plannedGpuHours", toThousandths(costs.plannedGpuHours())},
            {"unplannedGpuHours", toThousandths(costs.unplannedGpuHours())},
            {"notReadyGpuHours", toThousandths(costs.notReadyGpuHours())},
            {"failures", costs.failures},
            {"intakeGpuHours", toThousandths(costs.intakeGpuHours)},
            {"lostByCause", Json::array()}};
  if (const auto percent = costs.availabilityPercent())
    json["availabilityPercent"] = toThousandths(*percent);
  if (const auto hours = costs.nodeHoursPerFailure())
    json["nodeHoursPerFailure"] = toThousandths(*hours);
  if (const auto time = costs.timeBetweenFailures())
    json["fleetHoursPerFailure"] = toThousandths(inHours(*time));
  for (const Loss& loss : costs.losses)
    json["lostByCause"].push_back({{"cause", loss.cause},
                                   {"outages", loss.outages},
                                   {"gpuHours", toThousandths(loss.gpuHours)}});
  return json;
}

}  // namespace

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
      {"Planned", amount(costs.plannedGpuHours()) + " GPU hours"},
      {"Unplanned",
       fmt::format("{} GPU hours, of which {} began with a node not Ready",
                   amount(costs.unplannedGpuHours()), amount(costs.notReadyGpuHours()))},
      {"Time between failures", describeFailures(costs)},
      {"Time to repair", describeRepairs(costs)},
      {"Faults caught",
       fmt::format("{} of {} before they affected a job", costs.faultsBeforeJob, costs.faults)},
      {"Jobs interrupted",
       fmt::format("{}, in which they lost {} GPU hours", counted(costs.jobsInterrupted, "time"),
                   amount(costs.jobGpuHours))},
      {"GPU energy", energy ? fmt::format("{} kWh, measured on {} of {}", amount(*energy),
                                          costs.meteredNodes, counted(costs.nodes, "node"))
                            : "unknown: no agent has measured any"}};
  Table losses{{"CAUSE", "OUTAGES", "GPU HOURS"}};
  for (const Loss& loss : costs.losses)
    losses.push_back({loss.cause, std::to_string(loss.outages), amount(loss.gpuHours)});
  Table worst{{"NODE", "FAILURES", "GPU HOURS"}};
  for (const auto& [node, failures, gpuHours] : costs.worstNodes)
    worst.push_back({node, std::to_string(failures), amount(gpuHours)});
  Table offenders{{"NODE", "JOBS", "FAILED", "EXPECTED BY CHANCE"}};
  for (const decide::Offender& each : costs.offenders)
    offenders.push_back({each.node, std::to_string(each.jobs), std::to_string(each.failed),
                         fmt::format("{:.1f}", each.expected)});
  // Beyond a quarter of a year, the weeks would fill the screen.
  const bool isLong = costs.weeks.size() > 15;
  return asText({fmt::format("{}, from {} to {}", counted(costs.nodes, "node"),
                             describeTime(costs.from), describeTime(costs.until)),
                 {{"", {}, figures},
                  {"GPU hours lost, by cause", {}, std::move(losses)},
                  {"Worst nodes", {}, std::move(worst)},
                  {"Nodes on which jobs keep failing", {}, std::move(offenders)},
                  {"By month",
                   {},
                   costs.months.size() > 2 ? tableOfParts("MONTH FROM", costs.months) : Table()},
                  {"By week", {}, isLong ? Table() : tableOfParts("WEEK FROM", costs.weeks)},
                  {"",
                   {"Hours count from when Farrier first saw a node, and are lost while Farrier "
                    "keeps it out of service or it is not Ready. Energy counts whole UTC days, of "
                    "the last 92, on the nodes that are still there."}}}},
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
               {"jobs",
                {{"interrupted", costs.jobsInterrupted},
                 {"lostGpuHours", toThousandths(costs.jobGpuHours)}}},
               {"repeatOffenders", Json::array()},
               {"worstNodes", Json::array()},
               {"months", Json::array()},
               {"weeks", Json::array()}});
  for (const auto& [node, failures, gpuHours] : costs.worstNodes)
    json["worstNodes"].push_back(
        {{"node", node}, {"failures", failures}, {"gpuHours", toThousandths(gpuHours)}});
  for (const decide::Offender& each : costs.offenders)
    json["repeatOffenders"].push_back({{"node", each.node},
                                       {"jobs", each.jobs},
                                       {"failed", each.failed},
                                       {"expected", toThousandths(each.expected)}});
  for (const CostReport& month : costs.months) json["months"].push_back(jsonOfHours(month));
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
  add("lost by kind", "planned", costs.plannedGpuHours(), "GPU hours");
  add("lost by kind", "unplanned", costs.unplannedGpuHours(), "GPU hours");
  count("failures", "", costs.failures);
  add("time between failures", "one node", costs.nodeHoursPerFailure(), "hours");
  if (const auto time = costs.timeBetweenFailures())
    add("time between failures", "all nodes", inHours(*time), "hours");
  for (const auto& [node, failures, gpuHours] : costs.worstNodes) {
    add("lost by node", node, gpuHours, "GPU hours");
    count("failures by node", node, failures);
  }
  for (const CostReport& month : costs.months) {
    add("availability by month", monthOf(month.from), month.availabilityPercent(), "percent");
    add("planned by month", monthOf(month.from), month.plannedGpuHours(), "GPU hours");
    add("unplanned by month", monthOf(month.from), month.unplannedGpuHours(), "GPU hours");
  }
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
  count("jobs interrupted", "", costs.jobsInterrupted);
  add("lost by jobs", "", costs.jobGpuHours, "GPU hours");
  for (const decide::Offender& each : costs.offenders)
    count("failed jobs by offender", each.node, each.failed);
  count("metered nodes", "", costs.meteredNodes);
  add("energy", "", costs.kilowattHours(), "kWh");
  for (const auto& [day, energy] : costs.kilowattHoursByDay)
    add("energy by day", day, energy, "kWh");
  return rows;
}

}  // namespace farrier::view
