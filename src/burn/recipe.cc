#include "burn/recipe.h"

#include <limits>

namespace farrier::burn {

Result<Recipe> findRecipe(std::string_view name, DeviceType type) {
  if (name != "quick")
    return fail("there is no recipe named \"{}\"; the one recipe is quick", name);
  Recipe recipe{.name = "quick",
                .matrixSize = 2048,
                .computeTime = 15s,
                .memoryPercent = 80,
                .maxMemoryBytes = std::numeric_limits<std::uint64_t>::max()};
  if (type == DeviceType::Cpu) {
    recipe.matrixSize = 256;
    recipe.computeTime = 250ms;
    recipe.maxMemoryBytes = std::uint64_t{64} << 20U;
  }
  return recipe;
}

}  // namespace farrier::burn
