#pragma once

#include <functional>
#include <string_view>

#include "base/json.h"

namespace farrier::io {

/// Reads one YAML document as JSON in which every scalar is text. Errors name the line.
/// It refuses repeated keys, nesting deeper than 32, and more than a million values with aliases
/// expanded.
Result<JsonDocument> parseYaml(std::string_view text);
/// Like `parseYaml`, but reads up to a thousand documents into a list, and skips empty ones.
Result<JsonDocument> parseYamlDocuments(std::string_view text);

/// One document of a file that is meant for kubectl.
struct Manifest {
  JsonDocument json;
  /// Finds the line of a path, as `lineInYaml` does.
  std::function<int(std::string_view path)> lineOf;
};

/// Like `parseYamlDocuments`, but with kubectl's rules: a plain scalar may be a number or a
/// boolean, and `<<` merges maps.
Result<std::vector<Manifest>> parseManifests(std::string_view text);

/// Returns the line, counted from 1, of a path such as `tests[2].name` in text that `parseYaml`
/// accepts. If only the start of the path exists, returns its line. Keys match in any letter case.
int lineInYaml(std::string_view text, std::string_view path);

/// Returns an empty string if `text` is not base64.
std::string decodeBase64(std::string_view text);
std::string encodeBase64(std::string_view bytes);

/// Writes YAML in block style. It quotes any string that a parser could read as another type.
std::string toYaml(const Json& json);

}  // namespace farrier::io
