#include "sim/replay/goodput_command.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/table.h"
#include "base/text.h"
#include "sim/replay/command.h"

namespace farrier::sim {
namespace {

std::vector<std::string> assumptionsOf(const Trace& trace, const GoodputOptions& options) {
  const Training& training = options.training;
  const auto faultsThat = [&](Impact impact) {
    return std::ranges::count(trace.faults, impact, &PastFault::impact);
  };
  std::vector<std::string> all{
      fmt::format("{} of {} run all the time, on a pool of {}. The other nodes are spares.",
                  counted(training.jobs, "job"), counted(training.jobNodes, "node"),
                  options.site.nodes),
      fmt::format("A job writes a checkpoint every {}, at no cost. Its pods stop in {}, and it "
                  "works again {} after it has been placed, from its last checkpoint.",
                  formatDuration(training.checkpointEvery), formatDuration(options.site.stopTime),
                  formatDuration(training.startTime)),
      fmt::format("Of the faults, {} hang a job and {} crash it. With the other {}, it works until "
                  "it is evicted.",
                  faultsThat(Impact::Hang), faultsThat(Impact::Crash), faultsThat(Impact::None)),
      training.jobTimeout > 0s
          ? fmt::format("A job that hangs ends by itself after {}.",
                        formatDuration(training.jobTimeout))
          : "A job that hangs waits until it is evicted, or until its fault ends in the trace.",
      "A job that restarts gets only good nodes, in all three columns.",
      fmt::format("The person takes a job off a faulty node after {}, and the node is out for as "
                  "long as in the trace. Farrier's calls are answered in the same time.",
                  formatDuration(options.site.responseTime)),
      fmt::format("The policy has mode Auto, letJobsFinish {}, and otherwise the defaults. Node "
                  "repair alone is the same with an empty deadGpus.faults.",
                  formatDuration(options.letJobsFinish)),
      "Repairs take as long as in `farrier-sim replay`, where every node has a job."};
  all.insert(all.end(), trace.assumptions.begin(), trace.assumptions.end());
  return all;
}

std::vector<std::pair<const char*, Goodput>> compare(const Trace& trace,
                                                     const GoodputOptions& options) {
  const auto under = [&](const FleetPolicy* policy) {
    auto outages = replay(trace, policy, options.site).outages;
    for (NodeOutage& outage : outages) {
      const Time answeredAt = outage.from + options.site.responseTime;
      if (policy == nullptr && answeredAt < outage.until) outage.evictedAt = answeredAt;
    }
    return goodputOf(trace, outages, options.site, options.training);
  };
  FleetPolicy whole{.meta = {"training"}, .mode = Mode::Auto, .remediation = {.enable = true}};
  whole.remediation.drain.letJobsFinish = options.letJobsFinish;
  FleetPolicy repairOnly = whole;
  repairOnly.remediation.deadGpus.faults.clear();
  return {{"a person", under(nullptr)},
          {"node repair alone", under(&repairOnly)},
          {"Farrier", under(&whole)}};
}

}  // namespace

Result<int> runGoodput(GoodputOptions options) {
  Training& training = options.training;
  if (training.checkpointEvery < 1s) return fail("--checkpoint-every must be at least 1s");
  const auto trace = loadTrace(options.traceFile, options.site);
  if (!trace) return std::unexpected(trace.error());
  const double forJobs =
      static_cast<double>(options.site.nodes) * (1 - (options.sparePercent / 100));
  training.jobs = static_cast<std::int64_t>(forJobs) / training.jobNodes;
  if (training.jobs == 0)
    return fail("a job of {} and the spares do not fit into {}; change --nodes or --job-nodes",
                counted(training.jobNodes, "node"), counted(options.site.nodes, "node"));

  Table table{{"MEASURE"},
              {"Goodput"},
              {"Restarts"},
              {"Job hours from a stop to the restart"},
              {"Of them after a dead GPU"}};
  Json json{{"faults", trace->faults.size()}, {"assumptions", assumptionsOf(*trace, options)}};
  for (const auto& [name, found] : compare(*trace, options)) {
    const std::array<std::string, 5> cells{name, fmt::format("{:.2f}%", 100 * found.share),
                                           std::to_string(found.restarts),
                                           fmt::format("{:.1f}", inHours(found.untilRestart)),
                                           fmt::format("{:.1f}", inHours(found.afterDeadGpu))};
    for (std::size_t row = 0; row < table.size(); ++row) table[row].push_back(cells.at(row));
    json["results"].push_back({{"name", name},
                               {"goodputPercent", std::round(found.share * 1e5) / 1e3},
                               {"restarts", found.restarts},
                               {"secondsUntilRestart", found.untilRestart / 1s},
                               {"secondsAfterDeadGpu", found.afterDeadGpu / 1s}});
  }
  if (options.json) {
    fmt::print("{}\n", dump(json, 2));
    return 0;
  }
  fmt::print("{}\nAssumptions:\n", render(std::move(table)));
  for (const std::string& each : assumptionsOf(*trace, options)) fmt::print("- {}\n", each);
  return 0;
}

}  // namespace farrier::sim
