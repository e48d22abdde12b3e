#pragma once

#include <fmt/core.h>

#include <expected>
#include <string>
#include <utility>

namespace farrier {

/// An expected failure, worded for the person who will read it.
struct Error {
  std::string message;
};

template <class T = void>
using Result = std::expected<T, Error>;

template <class... Args>
std::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

}  // namespace farrier
