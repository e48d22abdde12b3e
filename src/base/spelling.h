#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace farrier {

/// The one of `names` that `typed` is most likely a slip for; empty if none is close.
std::string nearest(std::string_view typed, const std::vector<std::string>& names);

/// `; did you mean "NAME"?`, or else `otherwise`.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names,
                       std::string_view otherwise = {});

}  // namespace farrier
