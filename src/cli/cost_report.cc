#include "cli/cost_report.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "view/cost_report.h"

namespace farrier::cli {

Result<Time> parseSince(std::string_view since, Time now) {
  const std::string text = lowercase(trim(since));
  std::optional<Duration> length = parseDuration(text);
  for (const auto& [unit, hours] : {std::pair('d', 24), {'w', 7 * 24}}) {
    const auto count =
        text.ends_with(unit) ? parseDecimal(text.substr(0, text.size() - 1)) : std::nullopt;
    if (count && *count > 0 && *count < 10'000)
      length = std::chrono::round<Duration>(1h * hours * *count);
  }
  std::optional<Time> from = length ? now - *length : parseTime(trim(since));
  if (!from) from = parseTime(text + "T00:00:00Z");
  if (!from)
    return fail(
        "--since {} is neither a duration such as 30d or 12h, nor a date such as 2026-12-01",
        since);
  if (*from >= now) return fail("--since {} is not in the past", since);
  if (now - *from > kCostsKeptFor)
    return fail("--since {} is too long ago: Farrier keeps only {} days of history", since,
                kCostsKeptFor.count());
  return *from;
}

Result<Shown> showCostReport(const Context& context, const std::string& since) {
  const Time now = context.loop.now();
  const auto from = parseSince(since, now);
  if (!from) return std::unexpected(from.error());
  auto gpuNodes = listGpuNodes(context);
  if (!gpuNodes) return std::unexpected(gpuNodes.error());
  std::erase_if(*gpuNodes,
                [&](const GpuNode& gpuNode) { return !view::countsSince(gpuNode, *from); });
  const auto usages = context.cluster.list<NodeUsage>();
  if (!usages) return fail("{}", usages.error().message);
  const view::CostReport costs = view::costReportOf(*gpuNodes, *usages, *from, now);
  const Output& output = context.output;
  if (output.format == "csv") return Shown{toCsv(view::asRows(costs))};
  return Shown{output.isData() ? output.encode(view::asJson(costs))
                               : view::describe(costs, output.screen)};
}

}  // namespace farrier::cli
