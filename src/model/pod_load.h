#pragma once

#include "base/json.h"

namespace farrier {

/// What a pod asks for, as far as it bears on power.
struct PodLoad {
  /// It must not run on an eco node.
  bool performance = false;
  double cores = 0;
  double gibibytes = 0;
  /// Units of a resource named for whole GPUs, which some nodes give out in parts, and claims.
  double gpuUnits = 0;
  /// In physical GPUs.
  double gpuSlices = 0;
};

PodLoad readPodLoad(JsonView pod);

}  // namespace farrier
