#include "sim/csv.h"

#include <ranges>

namespace farrier::sim {

Result<> requireText(std::string_view& text) {
  if (text.contains('\0'))
    return fail("it is not UTF-8 text; save it as that, not as UTF-16 or a workbook");
  consume(text, "\xEF\xBB\xBF");
  return {};
}

Result<> Header::fits(const Row& row) const {
  if (std::ranges::all_of(row | std::views::drop(names.size()), &std::string::empty)) return {};
  return fail("it has more cells than the header; put quotation marks round text with a '{}'",
              separator);
}

Result<Header> findHeader(CsvReader& reader, std::span<const std::string_view> columns,
                          std::string_view example) {
  for (int skipped = 0; skipped < 20 && !reader.atEnd(); ++skipped) {
    for (const char separator : {',', ';', '\t'}) {
      CsvReader trial = reader;
      Row names = trial.next(separator).value_or(Row());
      for (std::string& name : names) name = lowercase(name);
      if (!contains(names, columns[0]) || !contains(names, columns[1])) continue;
      for (const std::string_view name : columns) {
        if (std::ranges::count(names, name) > 1)
          return fail("line {}: two columns are named {}", trial.line(), name);
      }
      reader = trial;
      return Header{separator, std::move(names)};
    }
    if (!reader.next(',')) break;
  }
  return fail("line 1: expected a header with the columns {} and {}, such as {}", columns[0],
              columns[1], example);
}

}  // namespace farrier::sim
