#include "base/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cctype>
#include <charconv>
#include <cmath>

#include "base/regex.h"

namespace farrier {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::string capitalized(std::string_view text) {
  return text.empty() ? "" : uppercase(text.substr(0, 1)).append(text.substr(1));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::int64_t> parseInteger(std::string_view text, int base) {
  if (base == 16) consume(text, "0x");
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parseDecimal(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string printable(std::string_view text) {
  // This matches every character except control characters and those that break or reorder a line.
  static const RE2 kShown(
      R"(([ -~\x{a0}-\x{2027}\x{202f}-\x{2065}\x{206a}-\x{d7ff}\x{e000}-\x{10ffff}]*))");
  std::string plain;
  for (re2::StringPiece rest = re2View(text), run; RE2::Consume(&rest, kShown, &run);
       rest.remove_prefix(1)) {
    plain.append(run.data(), run.size());
    if (rest.empty()) break;
    plain += fmt::format("\\x{:02x}", static_cast<unsigned char>(rest[0]));
  }
  return plain;
}

std::string shorten(std::string_view text, std::size_t maxBytes) {
  constexpr std::string_view kEllipsis = "...";
  if (text.size() <= maxBytes) return std::string(text);
  std::size_t end = maxBytes - std::min(maxBytes, kEllipsis.size());
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80U) --end;
  return fmt::format("{}{}", text.substr(0, end), kEllipsis.substr(0, maxBytes));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string someOf(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() <= most) return join(names);
  const auto end = names.begin() + static_cast<std::ptrdiff_t>(most);
  return fmt::format("{} and {} more", join({names.begin(), end}), names.size() - most);
}

std::string shortHash(std::string_view text) {
  // This is FNV-1a. Stored names depend on the result, and std::hash may differ between builds.
  std::uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  return fmt::format("{:08x}", hash);
}

}  // namespace farrier
