#pragma once

#include "burn/suite/suite.h"
#include "model/power_curve.h"

namespace farrier::burn {

struct SweepOptions {
  std::int64_t steps = 6;
  Duration eachStep = 1min;
};

struct Sweep {
  std::string model;
  PowerCurve curve;
};

/// Measures the GPUs' mean speed and draw under each of several caps, none above the limit that
/// they have now. That limit is put back however the run ends, short of SIGKILL.
Result<Sweep> runSweep(const SweepOptions& sweep, const SuiteOptions& options);

}  // namespace farrier::burn
