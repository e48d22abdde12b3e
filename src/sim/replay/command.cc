#include "sim/replay/command.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/table.h"
#include "base/text.h"
#include "io/file.h"
#include "sim/policy_files.h"
#include "sim/replay/worst_nodes.h"
#include "slurm/words.h"

namespace farrier::sim {
namespace {

struct Column {
  /// Empty for the column that shows what really happened.
  std::string policy;
  Downtime downtime;
};

std::vector<std::string> assumptionsOf(const Trace& trace, const Site& site) {
  std::vector<std::string> all{
      fmt::format(
          "The pool has {} of {}, in racks of {} by name. Each policy applies to all of them.",
          counted(site.nodes, "node"), counted(site.gpus, "GPU"), site.rackSize),
      "A node's GPUs are lost while it is faulty or tainted. Each such period is one repair.",
      fmt::format("Each node runs whole-node jobs of {}, back to back. Only evictions count as "
                  "interruptions.",
                  formatDuration(site.jobLength)),
      fmt::format("A pod stops in {}, a reset takes {}, and a reboot or power cycle takes {}. A "
                  "test takes {} and always passes.",
                  formatDuration(site.stopTime), formatDuration(site.resetTime),
                  formatDuration(site.rebootTime), formatDuration(site.testTime)),
      "A fault lasts until its end in the trace, unless a remedy fixes it sooner.",
      fmt::format(
          "A person answers in {}, and resumes or releases a node once its faults have ended.",
          formatDuration(site.responseTime)),
      "No PodDisruptionBudget blocks a drain, and no job is blamed for a fault.",
      "The built-in steps replace Workflows."};
  all.insert(all.end(), trace.assumptions.begin(), trace.assumptions.end());
  return all;
}

Duration repairTime(const Downtime& downtime, std::size_t percentile) {
  const auto& times = downtime.repairTimes;
  return times.empty() ? 0s : times[(times.size() - 1) * percentile / 100];
}

/// Unset if no output of sacct was given.
using LostJobs = std::optional<std::vector<LostJob>>;

Result<LostJobs> loadLostJobs(const std::string& file) {
  if (file.empty()) return std::nullopt;
  const auto text = io::readFile(file, kMaxTraceBytes);
  if (!text) return std::unexpected(text.error());
  auto jobs = parseLostJobs(*text);
  if (!jobs) return fail("{}: {}", file, jobs.error().message);
  return std::move(*jobs);
}

std::vector<NodeTally> nodesToShow(const Trace& trace, const LostJobs& jobs) {
  if (jobs) return worstNodes(trace, *jobs);
  return trace.isFromSlurm ? worstNodes(trace, {}) : std::vector<NodeTally>();
}

std::string describeWorstNodes(const Trace& trace, const LostJobs& jobs) {
  Table table{{"WORST NODES", "FAULTS", "TIME OUT", "JOBS LOST"}};
  for (const auto& [node, faults, timeOut, jobsLost] : nodesToShow(trace, jobs))
    table.push_back({node, std::to_string(faults), formatDuration(timeOut),
                     jobs ? std::to_string(jobsLost) : "?"});
  return table.size() == 1 ? "" : render(std::move(table)) + "\n";
}

void printJson(const std::vector<Column>& columns, const Trace& trace, const Site& site,
               const LostJobs& jobs) {
  Json json{{"faults", trace.faults.size()},
            {"nodes", site.nodes},
            {"assumptions", assumptionsOf(trace, site)}};
  for (const auto& [policy, downtime] : columns) {
    Json figures{{"gpuHoursLost", std::round(downtime.gpuHoursLost * 100) / 100},
                 {"medianSecondsToRepair", repairTime(downtime, 50) / 1s},
                 {"p90SecondsToRepair", repairTime(downtime, 90) / 1s}};
    if (policy.empty()) {
      json["recorded"] = figures;
      continue;
    }
    figures.update({{"policy", policy},
                    {"jobsInterrupted", downtime.jobsInterrupted},
                    {"resets", downtime.resets},
                    {"reboots", downtime.reboots},
                    {"powerCycles", downtime.powerCycles},
                    {"callsOnAPerson", downtime.callsOnAPerson}});
    json["policies"].push_back(figures);
  }
  for (const auto& [node, faults, timeOut, jobsLost] : nodesToShow(trace, jobs)) {
    json["worstNodes"].push_back(
        {{"node", node}, {"faults", faults}, {"secondsOut", timeOut / 1s}});
    if (jobs) json["worstNodes"].back()["jobsLost"] = jobsLost;
  }
  fmt::print("{}\n", dump(json, 2));
}

void printText(const std::vector<Column>& columns, const Trace& trace, const Site& site,
               const LostJobs& jobs) {
  Table table{{"MEASURE"},
              {"GPU hours lost"},
              {"Time to repair, median"},
              {"Time to repair, 90th percentile"},
              {"Jobs interrupted"},
              {"GPU resets"},
              {"Reboots"},
              {"Power cycles"},
              {"Calls to a person"}};
  for (const auto& [policy, downtime] : columns) {
    std::vector<std::string> cells{
        policy.empty() ? "as recorded" : policy, fmt::format("{:.0f}", downtime.gpuHoursLost),
        formatDuration(repairTime(downtime, 50)), formatDuration(repairTime(downtime, 90))};
    for (const auto count : {downtime.jobsInterrupted, downtime.resets, downtime.reboots,
                             downtime.powerCycles, downtime.callsOnAPerson})
      cells.push_back(policy.empty() ? "-" : std::to_string(count));
    for (std::size_t row = 0; row < table.size(); ++row) table[row].push_back(cells[row]);
  }
  const Time end = std::ranges::max(trace.faults, {}, &PastFault::end).end;
  fmt::print("{} over {}\n\n{}\nAssumptions:\n", counted(std::ssize(trace.faults), "fault"),
             counted(std::chrono::ceil<std::chrono::days>(end - trace.faults.front().start).count(),
                     "day"),
             describeWorstNodes(trace, jobs) + render(std::move(table)));
  for (const std::string& assumption : assumptionsOf(trace, site))
    fmt::print("- {}\n", trace.isFromSlurm ? slurm::inSlurmWords(assumption) : assumption);
}

}  // namespace

Result<Trace> loadTrace(const std::string& file, Site& site) {
  const auto text = io::readFile(file, kMaxTraceBytes);
  if (!text) return std::unexpected(text.error());
  auto trace = parseTrace(*text);
  if (!trace) return fail("{}: {}", file, trace.error().message);
  const auto named = std::ssize(nodesOf(*trace, {}));
  if (site.nodes > 0 && site.nodes < named)
    return fail("--nodes is {}, which is fewer than the {} nodes in the trace", site.nodes, named);
  site.nodes = std::max(site.nodes, named);
  return trace;
}

Result<int> runReplay(ReplayOptions options) {
  Site& site = options.site;
  if (site.jobLength < 1s) return fail("--job-length must be at least 1s");
  const auto trace = loadTrace(options.traceFile, site);
  if (!trace) return std::unexpected(trace.error());
  const auto policies = readPolicies(options.policyFiles);
  if (!policies) return std::unexpected(policies.error());
  const auto jobs = loadLostJobs(options.sacctFile);
  if (!jobs) return std::unexpected(jobs.error());

  std::vector<Column> columns{{"", replay(*trace, nullptr, site)}};
  for (const FleetPolicy& policy : *policies)
    columns.push_back({policy.meta.name, replay(*trace, &policy, site)});
  options.json ? printJson(columns, *trace, site, *jobs) : printText(columns, *trace, site, *jobs);
  return 0;
}

}  // namespace farrier::sim
