#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace farrier {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);
std::string capitalized(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Removes `prefix` from the front of `text`, if it is there.
bool consume(std::string_view& text, std::string_view prefix);

/// Parses all of `text` as an integer. Base 16 allows a leading 0x.
std::optional<std::int64_t> parseInteger(std::string_view text, int base = 10);

/// Parses all of `text` as a finite number.
std::optional<double> parseDecimal(std::string_view text);

/// Valid UTF-8 on one line: control characters and broken bytes become escapes such as \x1b.
std::string printable(std::string_view text);

/// At most `maxBytes`, cut between characters and ending in "..." when something was left out.
std::string shorten(std::string_view text, std::size_t maxBytes);

/// Formats a count with its noun, such as "1 pod" or "2 pods".
std::string counted(std::int64_t count, std::string_view noun);

/// The first `most` names, and how many more there are, such as "a, b and 3 more".
std::string someOf(const std::vector<std::string>& names, std::size_t most = 3);

/// Eight hex digits that never change for a given text, for use in object names.
std::string shortHash(std::string_view text);

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

/// The first element whose `member` equals `value`; null if there is none.
template <class Range, class Member, class T>
auto* findBy(Range& range, Member member, const T& value) {
  const auto found = std::ranges::find(range, value, member);
  return found == std::ranges::end(range) ? nullptr : &*found;
}

}  // namespace farrier
