#pragma once

#include <array>

#include "base/time.h"

/// What the controller must know of farrier-burn's recipes, which are in catalog/recipes.
namespace farrier {

struct BuiltInRecipe {
  std::string_view name;
  /// The AGFHC recipe whose name also selects it.
  std::string_view alias;
  Duration length;
};

inline constexpr std::array<BuiltInRecipe, 6> kBuiltInRecipes{{
    {"quick", "", 32s},
    {"basic", "all_lvl1", 5min},
    {"standard", "all_lvl4", 1h},
    {"burnin-4h", "all_burnin_4h", 4h},
    {"burnin-12h", "all_burnin_12h", 12h},
    {"burnin-24h", "all_burnin_24h", 24h},
}};

inline constexpr std::chrono::seconds kLongestTest{1'000'000};

/// By name or alias, in any letter case; null if there is none.
const BuiltInRecipe* findBuiltInRecipe(std::string_view name);
/// "quick, basic (all_lvl1), ...".
std::string builtInRecipeNames();

/// Time enough to place a pod, pull its image and run a load of this length.
std::chrono::seconds timeoutFor(Duration length);
/// For one iteration. `foreign` is for a recipe that is a tool's or a user's.
std::chrono::seconds usualTimeout(std::string_view recipe, bool foreign);

}  // namespace farrier
