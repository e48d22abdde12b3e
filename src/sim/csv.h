#pragma once

#include <span>

#include "base/result.h"
#include "base/text.h"

/// Tables as a spreadsheet or a script writes them.
namespace farrier::sim {

/// Refuses what is not UTF-8, and drops a byte-order mark.
Result<> requireText(std::string_view& text);

using Row = std::vector<std::string>;

/// Reads records as RFC 4180 has them, and counts lines.
class CsvReader {
 public:
  explicit CsvReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool atEnd() const { return rest_.empty(); }
  /// Where the record last read began.
  [[nodiscard]] std::size_t line() const { return line_; }

  Result<Row> next(char separator) {
    line_ = nextLine_;
    Row row(1);
    bool quoted = false;
    while (!rest_.empty()) {
      const bool endsLine = consume(rest_, "\r\n") || consume(rest_, "\r") || consume(rest_, "\n");
      if (endsLine) ++nextLine_;
      if (endsLine && !quoted) break;
      if (endsLine) continue;
      take(separator, quoted, row);
      if (row.size() > kMaxColumns) return fail("there are more than {} columns", kMaxColumns);
    }
    if (quoted) return fail("a quotation mark is never closed");
    for (std::string& cell : row) cell = std::string(trim(cell));
    return row;
  }

 private:
  static constexpr std::size_t kMaxColumns = 256;

  void take(char separator, bool& quoted, Row& row) {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    const bool doubled = c == '"' && quoted && consume(rest_, "\"");
    if (c == '"' && !doubled && (quoted || trim(row.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }

  std::string_view rest_;
  std::size_t line_ = 0;
  std::size_t nextLine_ = 1;
};

struct Header {
  char separator = ',';
  Row names;

  [[nodiscard]] std::string cell(const Row& row, std::string_view name) const {
    const auto column = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    return column < std::min(names.size(), row.size()) ? row[column] : "";
  }
  [[nodiscard]] Result<> fits(const Row& row) const;
};

/// Passes over a title, and leaves `reader` after the header. The first two of `columns` are
/// needed.
Result<Header> findHeader(CsvReader& reader, std::span<const std::string_view> columns,
                          std::string_view example);

}  // namespace farrier::sim
