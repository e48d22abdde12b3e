#pragma once

#include "base/result.h"
#include "model/readings.h"

namespace farrier::host::amd {

/// The binary gpu_metrics table, by these names: hotspot, memory (both in degrees), watts, busy,
/// joules, lanes, gigatransfers, replays, "xgmi/N" (1 for up), "throttled/REASON" (0 or 1), and
/// "ticks" with "ticks/REASON" (counters). Revisions move fields, so an unknown one is refused.
Result<Readings> parseGpuMetrics(std::string_view table);

bool hasUnknownLayout(std::string_view table);

}  // namespace farrier::host::amd
