#pragma once

#include "burn/recipe.h"
#include "model/gpu_test.h"

namespace farrier::burn {

/// Tests all the devices at once.
BurnReport runSuite(const Devices& devices, const Recipe& recipe, std::uint32_t seed);

}  // namespace farrier::burn
