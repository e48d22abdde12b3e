#include "cli/cost_report.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "view/cost_report.h"

namespace farrier::cli {

namespace {

/// `when` is a duration before now such as 30d, a month, a date or a time.
Result<Time> parseWhen(std::string_view flag, std::string_view when, Time now) {
  const std::string text = lowercase(trim(when));
  std::optional<Duration> length = parseDuration(text);
  for (const auto& [unit, hours] : {std::pair('d', 24), {'w', 7 * 24}}) {
    const auto count =
        text.ends_with(unit) ? parseDecimal(text.substr(0, text.size() - 1)) : std::nullopt;
    if (count && *count > 0 && *count < 10'000)
      length = std::chrono::round<Duration>(1h * hours * *count);
  }
  std::optional<Time> time = length ? now - *length : parseTime(trim(when));
  if (!time) time = parseTime(text + "T00:00:00Z");
  if (!time) time = parseTime(text + "-01T00:00:00Z");
  if (time) return *time;
  return fail("{} {} is neither a duration such as 30d or 12h, nor a date such as 2026-12-01", flag,
              when);
}

Result<Period> periodAsTyped(const PeriodFlags& flags, Time now) {
  if (!flags.month.empty()) {
    const auto first = parseTime(std::string(trim(flags.month)) + "-01T00:00:00Z");
    if (!first) return fail("--month {} is not a month such as 2026-12", flags.month);
    return Period{*first, firstOfNextMonth(*first)};
  }
  const auto until = flags.until.empty() ? now : parseWhen("--until", flags.until, now);
  if (!until) return std::unexpected(until.error());
  const auto from = flags.since.empty() ? std::min(*until, now) - std::chrono::days(30)
                                        : parseWhen("--since", flags.since, now);
  if (!from) return std::unexpected(from.error());
  return Period{*from, *until};
}

}  // namespace

Result<Period> parsePeriod(const PeriodFlags& flags, Time now) {
  const auto period = periodAsTyped(flags, now);
  if (!period) return period;
  const std::string start = describeTime(period->from);
  if (period->from >= now) return fail("the period begins at {}, which is not in the past", start);
  if (period->from >= period->until)
    return fail("--until must be later than the period's start, {}", start);
  if (now - period->from > kCostsKeptFor)
    return fail("{} is too long ago: Farrier keeps 13 months of history, which is {} days", start,
                kCostsKeptFor.count());
  return Period{period->from, std::min(period->until, now)};
}

Result<Shown> showCostReport(const Context& context, const PeriodFlags& flags) {
  const auto period = parsePeriod(flags, context.loop.now());
  if (!period) return std::unexpected(period.error());
  auto gpuNodes = listGpuNodes(context);
  if (!gpuNodes) return std::unexpected(gpuNodes.error());
  const auto usages = context.cluster.list<NodeUsage>();
  if (!usages) return fail("{}", usages.error().message);
  // A node that has gone has no labels to select it by. An older controller keeps no ReportMonths.
  auto archive =
      context.selector.empty() ? context.cluster.list<ReportMonth>() : std::vector<ReportMonth>();
  if (!archive && archive.error().status != 404)
    remark("the report leaves out the nodes that have gone: " + archive.error().message);
  view::CostReport costs = view::costReportOf(*gpuNodes, *usages, period->from, period->until,
                                              archive.value_or(std::vector<ReportMonth>()));
  std::set<std::string_view> names;
  for (const GpuNode& gpuNode : *gpuNodes) names.insert(gpuNode.meta.name);
  view::JobCosts jobs(costs, [&](const std::string& node) {
    return context.selector.empty() || names.contains(node);
  });
  const auto listed = context.cluster.forEach(
      {JobRecord::kResource}, [&](JsonView item) { jobs.add(fromJson<JobRecord>(item).status); });
  if (!listed && listed.error().status != 404)
    remark("the report may leave out jobs: " + listed.error().message);
  jobs.finish();
  const Output& output = context.output;
  if (output.format == "csv") return Shown{toCsv(view::asRows(costs))};
  return Shown{output.isData() ? output.encode(view::asJson(costs))
                               : view::describe(costs, output.screen)};
}

}  // namespace farrier::cli
