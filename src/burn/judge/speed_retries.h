#pragma once

#include <algorithm>

#include "base/time.h"

namespace farrier::burn {

/// A short measurement is noisy, and GPUs that run together can slow each other. So before a GPU or
/// a link is judged slow, it is measured alone this many more times, and its best speed counts.
inline constexpr int kSpeedRetries = 3;
inline constexpr Duration kSpeedRetryTime = 500ms;
inline constexpr int kMostRepeats = 12;

/// `repeatSlow` measures again whatever is still slow, and returns the greatest share of the time
/// for which a worker waited for a CPU. After a long wait the result describes the host and not the
/// GPU, so that measurement does not count as a retry.
///
/// Returns the shortest wait if every repeat had a long one, and otherwise 0.
double retrySlowMeasurements(auto repeatSlow) {
  constexpr double kMostCpuWaitShare = 0.25;
  int retriesLeft = kSpeedRetries;
  double shortestWait = 1;
  for (int repeats = 0; retriesLeft > 0 && repeats < kMostRepeats; ++repeats) {
    const double cpuWaitShare = repeatSlow();
    shortestWait = std::min(shortestWait, cpuWaitShare);
    if (cpuWaitShare <= kMostCpuWaitShare) --retriesLeft;
  }
  return shortestWait > kMostCpuWaitShare ? shortestWait : 0;
}

}  // namespace farrier::burn
