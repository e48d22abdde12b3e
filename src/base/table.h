#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farrier {

/// Rows of cells, the headings first.
using Table = std::vector<std::vector<std::string>>;

/// Where text is going.
struct Screen {
  /// In columns; 0 for no limit.
  std::size_t width = 0;
  /// The SGR parameters, if any, for a cell or a heading. Null for no colour.
  std::string_view (*styleOf)(std::string_view text, bool isHeading) = nullptr;

  /// `text` must be printable.
  [[nodiscard]] std::string styled(std::string_view text, bool isHeading = false) const;
};

/// In aligned columns, with each cell made printable. To fit the screen it drops columns from the
/// right, but never the first two or the last, and then wraps the last.
std::string render(Table table, const Screen& screen = {});

/// Lines of at most `width` bytes, broken at spaces where there are any. A width of 0 is no limit.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

/// A cell that a spreadsheet would run as a formula gets an apostrophe in front.
std::string toCsv(const Table& table);

}  // namespace farrier
