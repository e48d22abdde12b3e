#include "base/table.h"

#include "base/text.h"

namespace farrier {

std::string render(Table table) {
  std::vector<std::size_t> widths(table.front().size());
  for (auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    text += fmt::format("{}\n", trim(line));
  }
  return text;
}

}  // namespace farrier
