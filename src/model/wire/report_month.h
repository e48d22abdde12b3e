#pragma once

#include "base/codec.h"
#include "model/report_month.h"

/// The JSON of a ReportMonth.
namespace farrier::codec {

template <>
inline constexpr auto kFields<CauseTotal> = [](auto& total, auto field) {
  field("cause", total.cause, "The cause of the outages, as in a GpuNode.");
  field("outages", total.outages, "The number of outages that began on this day.");
  field("gpuSeconds", total.gpuSeconds, "The time out of service on this day, for all the GPUs.");
  field("nodeSeconds", total.nodeSeconds, "The same time, for the nodes.");
};

template <>
inline constexpr auto kFields<NodeTotal> = [](auto& total, auto field) {
  field("node", total.node, "The name of the node.");
  field("failures", total.failures, "The number of unplanned outages that began on this day.");
  field("gpuSeconds", total.gpuSeconds, "The unplanned time that its GPUs lost on this day.");
};

template <>
inline constexpr auto kFields<ReportDay> = [](auto& day, auto field) {
  field("from", day.from, "When the day began, in UTC.");
  field("gpuSeconds", day.gpuSeconds, "The time that the nodes' GPUs were in the cluster.");
  field("nodeSeconds", day.nodeSeconds, "The time that the nodes were in the cluster.");
  field("arrived", day.arrived, "The number of nodes that Farrier first saw on this day.");
  field("departed", day.departed, "The number of Nodes that were deleted on this day.");
  field("faults", day.faults, "The number of faults that were found.");
  field("faultsBeforeJob", day.faultsBeforeJob, "How many of those affected no job.");
  field("neededPerson", day.neededPerson, "The number of outages that ended after a quarantine.");
  field("causes", day.causes, "The time out of service, for up to 50 causes.");
  field("nodes", day.nodes, "The 20 nodes that lost the most unplanned time.");
  field("repairSeconds", day.repairSeconds,
        "The lengths of the first 500 unplanned outages that ended on this day.");
  field("jobsInterrupted", day.jobsInterrupted, "How often a node's fault interrupted a job.");
  field("jobGpuSeconds", day.jobGpuSeconds, "The time that those jobs lost, for all their GPUs.");
};

template <>
inline constexpr auto kFields<ReportMonthStatus> = [](auto& status, auto field) {
  field("days", status.days, "The days that have figures, in order.");
  field("added", status.added,
        "The IDs of the last 2,000 additions, so that a retry does not add a node twice.");
};

}  // namespace farrier::codec
