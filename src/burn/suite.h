#pragma once

#include "burn/recipe.h"
#include "model/gpu_test.h"

namespace farrier::burn {

struct Repeats {
  std::uint32_t iterations = 1;
  /// Otherwise a device's run ends with the first iteration that it does not pass.
  bool keepGoing = false;
};

/// Tests all the devices at once.
BurnReport runSuite(const Devices& devices, const Recipe& recipe, std::uint32_t seed,
                    Repeats repeats = {});

}  // namespace farrier::burn
