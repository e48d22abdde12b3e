#pragma once

#include "decide/decision.h"
#include "decide/situation.h"

/// Copies a node's faults, repairs and tests to its GpuRecords, and past repairs back to the node.
namespace farrier::decide {

/// Updates the GpuRecord of each GPU that has a serial.
Decision reconcileGpuRecords(const Situation& situation);

/// Whether the test has finished, and no more of its report will arrive.
bool isSettled(const Snapshot& snapshot, const GpuTest& test);

/// Adds each GPU's verdict and figures. `results` are from the full report, if there is one.
void addTest(std::vector<GpuHistory>& news, const GpuTest& test,
             const std::vector<GpuVerdict>& results);

/// Keeps the speeds of the node's slowest GPU, with which a job's nodes are compared.
void noteSpeeds(GpuNodeStatus& status, const GpuTest& test, const std::vector<GpuVerdict>& results);

/// Whether the node is up and has the GPU now. If so, another node that reports the same serial is
/// wrong.
bool stillHasGpu(const Snapshot& snapshot, std::string_view serial, Time now);

/// Takes over the repairs that a GPU has had in other nodes, so that its attempts still count.
void inheritRepairs(GpuNode& gpuNode, const GpuHistory& history);

}  // namespace farrier::decide
