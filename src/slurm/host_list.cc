#include "slurm/host_list.h"

#include "base/text.h"

namespace farrier::slurm {
namespace {

constexpr std::size_t kLongestHostName = 255;

using Names = std::vector<std::string>;

std::unexpected<Error> tooManyHosts() {
  return fail("it names more than {} nodes", kMostHosts);
}

/// The numbers in "01-03,7". Each has as many digits as the start of its range, or more.
Result<Names> expandRanges(std::string_view ranges) {
  Names numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = parseInteger(ends.front());
    const auto last = parseInteger(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first || range.size() > 32)
      return fail("\"{}\" is not a number or a range such as 01-64", shorten(range, 40));
    if (static_cast<std::size_t>(*last - *first) + numbers.size() >= kMostHosts)
      return tooManyHosts();
    for (std::int64_t step = 0; step <= *last - *first; ++step)
      numbers.push_back(fmt::format("{:0{}}", *first + step, ends.front().size()));
  }
  return numbers;
}

/// Takes the next part of a name off `rest`: ranges in brackets, or else plain text.
Result<Names> takeChoices(std::string_view& rest) {
  const bool isRange = consume(rest, "[");
  const std::size_t end = rest.find_first_of(isRange ? "[]" : "[],");
  const std::string_view part = rest.substr(0, end);
  rest.remove_prefix(part.size());
  if (consume(rest, "]") != isRange) return fail("its brackets do not match");
  return isRange ? expandRanges(part) : Names{std::string(part)};
}

/// Takes everything up to the next comma outside brackets off `rest`.
Result<Names> takeNames(std::string_view& rest) {
  Names names{""};
  while (!rest.empty() && !consume(rest, ",")) {
    const auto choices = takeChoices(rest);
    if (!choices) return choices;
    if (names.size() * choices->size() > kMostHosts) return tooManyHosts();
    if (names.back().size() + choices->back().size() > kLongestHostName)
      return fail("a name is longer than {} characters", kLongestHostName);
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& choice : *choices) names.push_back(start + choice);
    }
  }
  std::erase(names, "");
  return names;
}

}  // namespace

Result<Names> expandHostList(std::string_view list) {
  Names all;
  for (std::string_view rest = trim(list); !rest.empty(); rest = trim(rest)) {
    auto names = takeNames(rest);
    if (names && all.size() + names->size() > kMostHosts) names = tooManyHosts();
    if (!names)
      return fail("the host list {} is not valid: {}", shorten(list, 80), names.error().message);
    std::ranges::move(*names, std::back_inserter(all));
  }
  return all;
}

}  // namespace farrier::slurm
