#pragma once

#include "burn/recipe.h"
#include "model/gpu_test.h"

namespace farrier::burn {

/// Writes each pattern to all of the claimed memory before reading any of it back, so that what is
/// read comes from memory and not from a cache.
TestResult testMemory(Device& device, const Recipe& recipe, std::uint32_t seed);

}  // namespace farrier::burn
