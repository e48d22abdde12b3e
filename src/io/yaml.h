#pragma once

#include <functional>
#include <string_view>

#include "base/json.h"

namespace farrier::io {

/// Reads one YAML document as JSON in which every scalar is text. Errors name the line.
/// It refuses repeated keys, nesting deeper than 32, and more than a million values with aliases
/// expanded.
Result<JsonDocument> parseYaml(std::string_view text);
/// The same for up to a thousand documents, as a list that leaves out the empty ones.
Result<JsonDocument> parseYamlDocuments(std::string_view text);

/// One document of a file that is meant for kubectl.
struct Manifest {
  JsonDocument json;
  /// As `lineInYaml`.
  std::function<int(std::string_view path)> lineOf;
};

/// As `parseYamlDocuments`, but as kubectl reads: a plain scalar may be a number or a truth, and
/// `<<` merges maps.
Result<std::vector<Manifest>> parseManifests(std::string_view text);

/// The line, from 1, of a path such as `tests[2].name` in text that `parseYaml` accepts, or of as
/// much of the path as is there. Keys match in any letter case.
int lineInYaml(std::string_view text, std::string_view path);

/// Empty if it is not base64.
std::string decodeBase64(std::string_view text);

/// In block style, with text quoted wherever a reader could take it for something else.
std::string toYaml(const Json& json);

}  // namespace farrier::io
