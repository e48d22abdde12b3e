#pragma once

#include "cli/import/amd_settings.h"

namespace farrier::cli {

bool isJoulieValues(JsonView document);

/// A policy with Joulie's defaults for whatever its Helm values leave out. Later values override
/// earlier ones, as they do for Helm.
Result<Imported> importJoulieValues(const std::vector<JsonView>& values);

}  // namespace farrier::cli
