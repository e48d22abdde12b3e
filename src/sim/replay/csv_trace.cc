// Reads a site's own faults from a CSV file.
#include <re2/re2.h>

#include <ranges>

#include "base/regex.h"
#include "base/text.h"
#include "host/rules.h"
#include "sim/csv.h"
#include "sim/replay/trace.h"

namespace farrier::sim {
namespace {

constexpr Duration kUsualLength = 24h;

constexpr std::array<std::string_view, 6> kColumns{"node",  "start",  "end",
                                                   "fault", "action", "cure"};

/// "Power cycle" and "power-cycle" are both PowerCycle.
std::string normalized(std::string_view text) {
  std::string word = lowercase(text);
  std::erase_if(word, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return word;
}

template <NamedEnum E>
std::optional<E> parseWord(std::string_view text) {
  for (const char* name : enumNames(E{})) {
    if (normalized(name) == normalized(text)) return parseEnum<E>(name);
  }
  return std::nullopt;
}

/// The catalog's codes and their actions, by normalized code.
std::map<std::string, std::pair<std::string, Action>> readCodes() {
  std::map<std::string, std::pair<std::string, Action>> codes;
  const auto add = [&](const std::string& code, Action action) {
    codes.try_emplace(normalized(code), code, action);
  };
  const host::Rules rules = host::loadRules({}).value_or(host::Rules());
  for (const SensorRule& rule : rules.sensors) add(rule.code, rule.action);
  // The last rule for a code is the one with no further condition.
  for (const host::Rule& rule : rules.log | std::views::reverse) {
    if (!rule.code.empty()) add(rule.code, rule.action);
    for (const auto& [first, last] : rule.numbers) {
      const bool isCatchAll = last - first > 100;
      for (auto xid = first; xid <= last && !isCatchAll && rule.source == host::Source::Xid; ++xid)
        add(fmt::format("Xid{}", xid), rule.action);
    }
  }
  return codes;
}

Result<> readKind(const Header& header, const Row& row, PastFault& fault) {
  fault.code = header.cell(row, "fault");
  if (fault.code.empty()) fault.code = "Fault";
  if (const auto known = findCode(fault.code)) std::tie(fault.code, fault.action) = *known;
  if (const auto text = header.cell(row, "action"); !text.empty()) {
    const auto action = parseWord<Action>(text);
    if (!action)
      return fail("action \"{}\" is not None, RestartApp, ResetGpu, Reboot or Inspect",
                  shorten(text, 80));
    fault.action = *action;
  }

  fault.cure = fault.action == Action::Reboot ? RemedyKind::Reboot : RemedyKind::Reset;
  const auto text = header.cell(row, "cure");
  if (normalized(text) == "person" || (text.empty() && fault.action == Action::Inspect)) {
    fault.cure = RemedyKind::None;
  } else if (!text.empty()) {
    const auto cure = parseWord<RemedyKind>(text);
    if (!cure)
      return fail("cure \"{}\" is not Reset, Reboot, PowerCycle or Person", shorten(text, 80));
    fault.cure = *cure;
  }
  return {};
}

Result<PastFault> readFault(const Header& header, const Row& row) {
  PastFault fault{.node = header.cell(row, "node")};
  if (fault.node.empty()) return fail("node is empty");
  const std::string start = header.cell(row, "start");
  const std::string end = header.cell(row, "end");
  const auto began = parseMoment(start);
  const auto ended =
      end.empty() ? std::optional(began.value_or(Time{}) + kUsualLength) : parseMoment(end);
  if (!began || !ended) {
    return fail("{} \"{}\" is not a real time with the year first, such as 2026-03-01 14:30",
                began ? "end" : "start", shorten(began ? end : start, 80));
  }
  if (*ended < *began) return fail("it ends before it starts");
  fault.start = *began;
  fault.end = *ended;
  if (const auto kind = readKind(header, row, fault); !kind) return std::unexpected(kind.error());
  return fault;
}

/// Counts the values that the file leaves out. Otherwise a misnamed column would silently change
/// the result.
class MissingValues {
 public:
  void note(const Header& header, const Row& row, const PastFault& fault) {
    if (header.cell(row, "end").empty()) ++endless_;
    if (!header.cell(row, "action").empty() || findCode(fault.code)) return;
    if (uncoded_++ == 0) firstUncoded_ = shorten(printable(fault.code), 80);
  }

  [[nodiscard]] std::vector<std::string> asAssumptions(const Header& header) const {
    std::vector<std::string> all{
        "A fault with no action gets the catalog's action for its code. A fault with no cure is "
        "fixed by its action. "
        "A time with no zone is UTC."};
    Row unread = header.names;
    std::erase_if(unread,
                  [](const auto& name) { return name.empty() || contains(kColumns, name); });
    if (!unread.empty())
      all.push_back(
          fmt::format("These columns are not read: {}.", shorten(printable(join(unread)), 200)));
    if (endless_ > 0)
      all.push_back(fmt::format("A length of 24h is assumed for {} with no end.",
                                counted(endless_, "fault")));
    if (uncoded_ > 0) {
      all.push_back(fmt::format(
          "Reboot is assumed for {} with no action and an unknown code, such as \"{}\".",
          counted(uncoded_, "fault"), firstUncoded_));
    }
    return all;
  }

 private:
  std::int64_t endless_ = 0;
  std::int64_t uncoded_ = 0;
  std::string firstUncoded_;
};

}  // namespace

std::optional<Time> parseMoment(const std::string& text) {
  static const RE2 kMoment(
      R"((?i)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?:\d\d)(:\d\d)?(?:[.,]\d+)?)?)"
      R"( ?(?:Z|UTC|GMT|([-+]\d\d(?::?\d\d)?)(?: UTC)?)?)");
  const std::int64_t number = parseInteger(text).value_or(0);
  if (number > 100'000'000 && number < 10'000'000'000'000)
    return Time(Duration(number < 10'000'000'000 ? number * 1000 : number));
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  std::string clock;
  std::string seconds;
  std::string zone;
  if (!RE2::FullMatch(re2View(text), kMoment, &year, &month, &day, &clock, &seconds, &zone))
    return std::nullopt;
  if (!(std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day)).ok())
    return std::nullopt;
  return parseTime(fmt::format("{:04}-{:02}-{:02}T{:0>5}{}{}", year, month, day,
                               clock.empty() ? "00:00" : clock, seconds.empty() ? ":00" : seconds,
                               zone.empty() ? "Z" : zone));
}

std::optional<std::pair<std::string, Action>> findCode(std::string_view text) {
  static const auto kCodes = readCodes();
  const auto known = kCodes.find(normalized(text));
  return known == kCodes.end() ? std::nullopt : std::optional(known->second);
}

Result<Trace> parseCsvTrace(std::string_view text) {
  CsvReader reader(text);
  const auto header = findHeader(reader, kColumns, "node,start,end,fault");
  if (!header) return std::unexpected(header.error());
  Trace trace;
  MissingValues missing;
  const auto read = readRows(reader, *header, [&](const Row& row) -> Result<> {
    auto fault = readFault(*header, row);
    if (!fault) return std::unexpected(fault.error());
    missing.note(*header, row, *fault);
    trace.faults.push_back(std::move(*fault));
    return {};
  });
  if (!read) return std::unexpected(read.error());
  trace.assumptions = missing.asAssumptions(*header);
  return trace;
}

}  // namespace farrier::sim
