#pragma once

#include "burn/recipe.h"
#include "model/gpu_test.h"

namespace farrier::burn {

/// Multiplies random matrices for the recipe's time, and checks every product exactly.
TestResult testCompute(Device& device, const Recipe& recipe, std::uint32_t seed);

}  // namespace farrier::burn
