#pragma once

#include <string_view>

#include "base/json.h"

namespace farrier::io {

/// Reads one YAML document as JSON in which every scalar is text. Errors name the line.
/// It refuses repeated keys, nesting deeper than 32, and more than a million values with aliases
/// expanded.
Result<JsonDocument> parseYaml(std::string_view text);

}  // namespace farrier::io
