#pragma once

#include "sim/replay/goodput.h"

namespace farrier::sim {

struct GoodputOptions {
  std::string traceFile;
  /// The jobs never end by themselves.
  Site site{.jobLength = std::chrono::days(36500), .responseTime = 30min};
  Training training;
  double sparePercent = 10;
  Duration letJobsFinish = 30min;
  bool json = false;
};

/// `farrier-sim goodput`.
Result<int> runGoodput(GoodputOptions options);

}  // namespace farrier::sim
