#pragma once

#include <string_view>
#include <vector>

namespace farrier::host {

struct CatalogFile {
  /// Its path under catalog/.
  std::string_view name;
  std::string_view text;
};

/// The catalog/ folder as it was at build time, in order of name.
std::vector<CatalogFile> builtInCatalog();

}  // namespace farrier::host
