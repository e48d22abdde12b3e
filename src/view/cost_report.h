#pragma once

#include <functional>

#include "base/table.h"
#include "decide/jobs/suspects.h"
#include "model/gpu_node.h"
#include "model/report_month.h"
#include "model/usage.h"

/// What a period cost the fleet, for `farrier report`.
namespace farrier::view {

struct Loss {
  std::string cause;
  std::int64_t outages = 0;
  double gpuHours = 0;
  double nodeHours = 0;
};

/// One node's unplanned outages.
struct NodeLoss {
  std::string node;
  std::int64_t failures = 0;
  double gpuHours = 0;
};

struct CostReport {
  Time from;
  Time until;
  std::int64_t nodes = 0;
  /// The hours in which Farrier knew of the GPUs, less the hours in intake.
  double gpuHours = 0;
  double intakeGpuHours = 0;
  /// The hours in which the nodes were in service.
  double nodeHoursInService = 0;
  /// The unplanned outages that began in the period.
  std::int64_t failures = 0;
  /// From the first to the last moment of the period at which Farrier knew of a node.
  Duration observed{};
  /// Both have the costliest first.
  std::vector<Loss> losses;
  std::vector<NodeLoss> worstNodes;
  /// The lengths of the unplanned outages that ended in the period, shortest first.
  std::vector<Duration> repairTimes;
  std::int64_t neededPerson = 0;
  std::int64_t stillOut = 0;
  std::int64_t faults = 0;
  std::int64_t faultsBeforeJob = 0;
  /// Has every UTC day that overlaps the period.
  std::map<std::string, double> kilowattHoursByDay;
  std::int64_t meteredNodes = 0;
  /// The same for each week of the period, oldest first, without energy. A week begins on Monday at
  /// 00:00 UTC, and the period may cut the first and the last one short.
  std::vector<CostReport> weeks;
  std::vector<CostReport> months;
  /// How often a node's fault interrupted a job, and what the jobs lost until they were whole
  /// again.
  std::int64_t jobsInterrupted = 0;
  double jobGpuHours = 0;
  std::vector<decide::Offender> offenders;

  [[nodiscard]] double lostGpuHours() const { return plannedGpuHours() + unplannedGpuHours(); }
  [[nodiscard]] double plannedGpuHours() const;
  [[nodiscard]] double unplannedGpuHours() const;
  [[nodiscard]] double notReadyGpuHours() const;
  /// The mean time in service between two failures of one node; unset if there was no failure.
  [[nodiscard]] std::optional<double> nodeHoursPerFailure() const;
  /// The mean time between two failures of any nodes; unset if there was no failure.
  [[nodiscard]] std::optional<Duration> timeBetweenFailures() const;
  /// Unset with no GPU hours.
  [[nodiscard]] std::optional<double> availabilityPercent() const;
  [[nodiscard]] std::optional<double> kilowattHours() const;
};

/// Whether the node counts in a period that begins at `from`. A node that has been deleted still
/// counts for the time before.
inline bool countsSince(const GpuNode& gpuNode, Time from) {
  return !gpuNode.status.reason.text.empty() && gpuNode.status.nodeDeletedAt.value_or(from) >= from;
}

/// Energy counts only for the nodes in `gpuNodes`.
CostReport costReportOf(const std::vector<GpuNode>& gpuNodes, const std::vector<NodeUsage>& usages,
                        Time from, Time until, const std::vector<ReportMonth>& archive = {});

/// Adds the JobRecords to a report, one at a time.
class JobCosts {
 public:
  /// `counts` says whether a node is one of the report's.
  JobCosts(CostReport& costs, std::function<bool(const std::string& node)> counts)
      : costs_(costs), counts_(std::move(counts)) {}

  void add(const JobRecordStatus& job);
  void finish();

 private:
  CostReport& costs_;
  std::function<bool(const std::string& node)> counts_;
  decide::JobTally tally_;
};

std::string describe(const CostReport& costs, const Screen& screen = {});
Json asJson(const CostReport& costs);
/// One figure to a row, with nothing for what is unknown.
Table asRows(const CostReport& costs);

}  // namespace farrier::view
