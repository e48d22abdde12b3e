#pragma once

#include <string>
#include <vector>

namespace farrier {

/// Rows of cells, the headings first.
using Table = std::vector<std::vector<std::string>>;

/// In aligned columns, with each cell made printable.
std::string render(Table table);

}  // namespace farrier
