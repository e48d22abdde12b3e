#pragma once

#include "base/time.h"
#include "burn/opencl.h"

namespace farrier::burn {

struct Recipe {
  std::string name;
  std::size_t matrixSize = 0;
  /// At least one multiply is made, however short this is.
  Duration computeTime{};
  /// Of the device's memory.
  std::uint64_t memoryPercent = 0;
  std::uint64_t maxMemoryBytes = 0;
};

/// A CPU only stands in for a GPU, and its memory is the host's, so it gets a token load.
Result<Recipe> findRecipe(std::string_view name, DeviceType type);

}  // namespace farrier::burn
