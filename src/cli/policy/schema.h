#pragma once

#include "base/json.h"
#include "io/catalog.h"

/// The schemas of the chart's CRDs, which are built in.
namespace farrier::cli {

std::vector<io::CatalogFile> builtInCrdFiles();

/// Whole CustomResourceDefinitions.
const std::vector<JsonDocument>& builtInCrds();
JsonView schemaIn(JsonView crd);

struct Mismatch {
  /// Such as spec.faults[0].code.
  std::string path;
  std::string message;
};

/// The first 50 that the API server would refuse. Most rules in CEL are left to the model's
/// readers.
std::vector<Mismatch> checkAgainst(JsonView schema, JsonView object);

/// As the API server would store it: with the schema's defaults, and without nulls.
Json withDefaults(JsonView schema, Json value);

/// The fields and the values of enums that `wanted` has and `installed` lacks.
std::vector<std::string> missingFrom(JsonView installed, JsonView wanted,
                                     const std::string& path = {});

}  // namespace farrier::cli
