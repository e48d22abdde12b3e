#pragma once

#include <gmock/gmock.h>

#include "base/json.h"
#include "io/process.h"

namespace farrier::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

/// The value of a result, or an exception with its message, which fails the test.
template <class T, class E>
T must(std::expected<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T, class E>
std::string errorOf(const std::expected<T, E>& result) {
  return result ? "(no error)" : result.error().message;
}

JsonDocument json(std::string_view text);

std::string base64Of(std::string_view bytes);

class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  /// Returns the file's whole path.
  std::string write(const io::Path& name, std::string_view content) const;

  io::Path path;
};

/// The path of a built program.
std::string program(std::string_view name);
io::Exit run(std::vector<std::string> argv, std::map<std::string, std::string> environment = {});

/// The objects in tests/fixtures, of every format.
std::vector<io::Path> storedObjectFiles();

/// A file of the public data; empty if FARRIER_PUBLIC_DATA is unset.
io::Path publicData(const io::Path& name);

}  // namespace farrier::testing
