#pragma once

#include <string>
#include <vector>

/// Files of any size for each program that reads one: to try its limits, and to see how its cost
/// grows.
namespace farrier::testing {

struct SizedInput {
  /// What `size` counts.
  std::string name;
  /// A built program and its arguments. The file's path comes last.
  std::vector<std::string> command;
  std::string (*make)(std::size_t size);
  /// The largest size that is taken, and part of the message for the next. 0 for no limit.
  std::size_t limit = 0;
  std::string refusal;
  /// A large size that users bring. 0 where the size is not of that kind.
  std::size_t usual = 0;
};

std::vector<SizedInput> sizedInputs();

}  // namespace farrier::testing
