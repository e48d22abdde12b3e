#pragma once

#include "model/node_report.h"

/// A NodeReport is written by whoever has its node's token, so its size is not taken on trust.
namespace farrier::controller {

/// Of GPUs, ports, power domains and the like. The largest servers have 16 GPUs of 8 functions.
inline constexpr std::size_t kMaxDevices = 256;
/// Of counters, and of pods that use a GPU.
inline constexpr std::size_t kMaxDetails = 4096;
inline constexpr std::size_t kMaxReportTextBytes = 8192;

/// What is past a limit is dropped, and the report gains a blind spot that says so.
NodeReport withinLimits(NodeReport report);

}  // namespace farrier::controller
