#pragma once

#include "controller/crds.h"

/// What the API server would make of an object, by its CRD's schema.
namespace farrier::cli {

using controller::builtInCrds;
using controller::schemaIn;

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

}  // namespace farrier::cli
