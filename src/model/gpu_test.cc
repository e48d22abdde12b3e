#include "model/gpu_test.h"

#include "model/test_recipes.h"

namespace farrier {

std::chrono::seconds GpuTestSpec::timeout() const {
  if (timeoutSeconds) return std::chrono::seconds(*timeoutSeconds);
  const auto each = usualTimeout(recipe, usesTool() || !recipeYaml.empty());
  return std::min(each * iterations.value_or(1), kLongestTest);
}

}  // namespace farrier
