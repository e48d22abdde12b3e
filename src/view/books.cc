#include "view/books.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "view/document.h"

namespace farrier::view {
namespace {

double gpuHoursOf(std::int64_t gpus, Time from, Time until, const Books& books) {
  const std::chrono::duration<double, std::ratio<3600>> span =
      std::min(until, books.until) - std::max(from, books.from);
  return static_cast<double>(gpus) * std::max(span.count(), 0.0);
}

void enterOutage(const Outage& outage, Books& books, std::map<std::string, Loss>& losses) {
  if (outage.until.value_or(books.until) < books.from) return;
  const double hours =
      gpuHoursOf(outage.gpus, outage.from, outage.until.value_or(books.until), books);
  if (outage.cause == Outage::kIntake) {
    books.intakeGpuHours += hours;
    return;
  }
  Loss& loss = losses.try_emplace(outage.cause, outage.cause).first->second;
  ++loss.outages;
  loss.gpuHours += hours;
  if (outage.until) {
    books.repairTimes.push_back(*outage.until - outage.from);
    books.neededPerson += outage.quarantinedAt ? 1 : 0;
  } else {
    ++books.stillOut;
  }
  if (!outage.metJob.has_value() || outage.from < books.from) return;
  ++books.faults;
  books.faultsBeforeJob += *outage.metJob ? 0 : 1;
}

void enterNode(const GpuNode& record, Books& books, std::map<std::string, Loss>& losses) {
  const GpuNodeStatus& status = record.status;
  // A GPU that was written off still counts for the time before, as its outage does.
  std::int64_t gpus = status.gpus;
  for (const Outage& outage : status.outages) {
    if (outage.until.value_or(books.until) >= books.from) gpus = std::max(gpus, outage.gpus);
    enterOutage(outage, books, losses);
  }
  ++books.nodes;
  books.gpuHours +=
      gpuHoursOf(gpus, record.meta.createdAt, status.nodeDeletedAt.value_or(books.until), books);
  // A new node that fails again and again has one fault.
  const auto isCatch = [&](const IntakeFailure& failure) {
    return failure.time >= books.from && failure.cause != kNoPartner;
  };
  if (status.intake && std::ranges::any_of(status.intake->failures, isCatch)) {
    ++books.faults;
    ++books.faultsBeforeJob;
  }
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

std::string describeRepairs(const Books& books) {
  std::vector<std::string> parts;
  for (const auto& [name, time] : quantilesOf(books.repairTimes))
    parts.push_back(
        fmt::format("{} {}", name, formatDuration(std::chrono::round<std::chrono::seconds>(time))));
  const std::string times =
      parts.empty()
          ? "no outage has ended"
          : fmt::format("{}, over {} that ended, {} of them after a quarantine", join(parts),
                        counted(std::ssize(books.repairTimes), "outage"), books.neededPerson);
  return books.stillOut == 0 ? times : fmt::format("{}; {} still out", times, books.stillOut);
}

}  // namespace

double Books::lostGpuHours() const {
  double sum = 0;
  for (const Loss& loss : losses) sum += loss.gpuHours;
  return sum;
}

std::optional<double> Books::availabilityPercent() const {
  if (gpuHours <= 0) return std::nullopt;
  return std::max(0.0, 100 * (1 - (lostGpuHours() / gpuHours)));
}

std::optional<double> Books::kilowattHours() const {
  std::optional<double> sum;
  for (const auto& [day, energy] : kilowattHoursByDay) sum = sum.value_or(0) + energy;
  return sum;
}

Books booksOf(const std::vector<GpuNode>& records, const std::vector<NodeUsage>& usages, Time from,
              Time until) {
  Books books{from, until};
  std::map<std::string, Loss> losses;
  std::set<std::string_view> names;
  for (const GpuNode& record : records) {
    names.insert(record.meta.name);
    enterNode(record, books, losses);
  }
  books.gpuHours = std::max(0.0, books.gpuHours - books.intakeGpuHours);
  for (auto& [cause, loss] : losses) books.losses.push_back(std::move(loss));
  std::ranges::sort(books.losses, [](const Loss& a, const Loss& b) {
    return std::tie(b.gpuHours, a.cause) < std::tie(a.gpuHours, b.cause);
  });
  std::ranges::sort(books.repairTimes);

  for (const auto& [meta, usage] : usages) {
    const auto first = usage.wattHoursByDay.lower_bound(dayOf(from));
    const auto last = usage.wattHoursByDay.upper_bound(dayOf(until));
    if (!names.contains(meta.name) || first == last) continue;
    ++books.meteredNodes;
    for (auto day = first; day != last; ++day)
      books.kilowattHoursByDay[day->first] += day->second / 1000;
  }
  return books;
}

std::string describe(const Books& books, const Screen& screen) {
  const auto availability = books.availabilityPercent();
  const auto energy = books.kilowattHours();
  const Table figures{
      {"MEASURE", "VALUE"},
      {"Availability",
       availability ? fmt::format("{:.3f}% of {} GPU hours", *availability, amount(books.gpuHours))
                    : "unknown"},
      {"GPU hours lost", fmt::format("{}, and {} more were spent in intake",
                                     amount(books.lostGpuHours()), amount(books.intakeGpuHours))},
      {"Time to repair", describeRepairs(books)},
      {"Faults caught",
       fmt::format("{} of {} before a job met them", books.faultsBeforeJob, books.faults)},
      {"GPU energy", energy ? fmt::format("{} kWh, measured on {} of {}", amount(*energy),
                                          books.meteredNodes, counted(books.nodes, "node"))
                            : "unknown: no agent has measured any"}};
  Table losses{{"CAUSE", "OUTAGES", "GPU HOURS"}};
  for (const Loss& loss : books.losses)
    losses.push_back({loss.cause, std::to_string(loss.outages), amount(loss.gpuHours)});
  return asText({fmt::format("{}, from {} to {}", counted(books.nodes, "node"),
                             describeTime(books.from), describeTime(books.until)),
                 {{"", {}, figures},
                  {"GPU hours lost, by cause", {}, std::move(losses)},
                  {"",
                   {"Hours count from when Farrier first saw a node, and are lost while Farrier "
                    "keeps it from work. Energy counts whole UTC days."}}}},
                screen);
}

Json asJson(const Books& books) {
  Json json{{"from", formatTime(books.from)},
            {"until", formatTime(books.until)},
            {"nodes", books.nodes},
            {"gpuHours", toThousandths(books.gpuHours)},
            {"lostGpuHours", toThousandths(books.lostGpuHours())},
            {"intakeGpuHours", toThousandths(books.intakeGpuHours)},
            {"lostByCause", Json::array()},
            {"repairs",
             {{"ended", books.repairTimes.size()},
              {"throughQuarantine", books.neededPerson},
              {"stillOut", books.stillOut}}},
            {"faults", {{"total", books.faults}, {"beforeJob", books.faultsBeforeJob}}},
            {"energy", {{"meteredNodes", books.meteredNodes}}}};
  if (const auto percent = books.availabilityPercent())
    json["availabilityPercent"] = toThousandths(*percent);
  for (const Loss& loss : books.losses)
    json["lostByCause"].push_back({{"cause", loss.cause},
                                   {"outages", loss.outages},
                                   {"gpuHours", toThousandths(loss.gpuHours)}});
  for (const auto& [name, time] : quantilesOf(books.repairTimes))
    json["repairs"][fmt::format("{}Seconds", name)] =
        std::chrono::round<std::chrono::seconds>(time).count();
  if (const auto energy = books.kilowattHours())
    json["energy"]["kilowattHours"] = toThousandths(*energy);
  for (const auto& [day, energy] : books.kilowattHoursByDay)
    json["energy"]["kilowattHoursByDay"][day] = toThousandths(energy);
  return json;
}

Table asRows(const Books& books) {
  Table rows{{"measure", "of", "value", "unit"},
             {"from", "", formatTime(books.from), ""},
             {"until", "", formatTime(books.until), ""}};
  const auto add = [&](const char* measure, const std::string& of, std::optional<double> value,
                       const char* unit) {
    if (value) rows.push_back({measure, of, fmt::format("{}", toThousandths(*value)), unit});
  };
  const auto count = [&](const char* measure, const std::string& of, std::int64_t value) {
    rows.push_back({measure, of, std::to_string(value), ""});
  };
  count("nodes", "", books.nodes);
  add("availability", "", books.availabilityPercent(), "percent");
  add("capacity", "", books.gpuHours, "GPU hours");
  add("intake", "", books.intakeGpuHours, "GPU hours");
  add("lost", "", books.lostGpuHours(), "GPU hours");
  for (const Loss& loss : books.losses) {
    add("lost by cause", loss.cause, loss.gpuHours, "GPU hours");
    count("outages by cause", loss.cause, loss.outages);
  }
  count("outages", "ended", std::ssize(books.repairTimes));
  count("outages", "through quarantine", books.neededPerson);
  count("outages", "still out", books.stillOut);
  for (const auto& [name, time] : quantilesOf(books.repairTimes))
    add("time to repair", name, std::chrono::duration<double>(time).count(), "seconds");
  count("faults", "total", books.faults);
  count("faults", "before a job", books.faultsBeforeJob);
  count("metered nodes", "", books.meteredNodes);
  add("energy", "", books.kilowattHours(), "kWh");
  for (const auto& [day, energy] : books.kilowattHoursByDay)
    add("energy by day", day, energy, "kWh");
  return rows;
}

}  // namespace farrier::view
