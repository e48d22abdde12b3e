#include "support/helpers.h"

#include <yaml-cpp/binary.h>

#include <cstdlib>

namespace farrier::testing {

JsonDocument json(std::string_view text) {
  return must(JsonDocument::parse(text));
}

std::string base64Of(std::string_view bytes) {
  const std::vector<unsigned char> data(bytes.begin(), bytes.end());
  return YAML::EncodeBase64(data.data(), data.size());
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "farrier-test.XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error(io::systemError());
  path = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string TempDir::write(const io::Path& name, std::string_view content) const {
  must(io::writeFile(path / name, content));
  return path / name;
}

std::vector<io::Path> storedObjectFiles() {
  std::vector<io::Path> files;
  for (const io::Path& folder : must(io::listFolder(FARRIER_SOURCE "/tests/fixtures"))) {
    if (folder.filename().string().starts_with("objects-"))
      std::ranges::copy(must(io::listFolder(folder)), std::back_inserter(files));
  }
  return files;
}

std::string program(std::string_view name) {
  const std::string otherBuild = io::environment("FARRIER_TEST_PROGRAMS");
  return io::Path(otherBuild.empty() ? FARRIER_BIN : otherBuild) / name;
}

io::Exit run(std::vector<std::string> argv, std::map<std::string, std::string> environment) {
  return must(
      io::run({.argv = std::move(argv), .environment = std::move(environment), .timeout = 3min}));
}

io::Path publicData(const io::Path& name) {
  const auto folder = io::environment("FARRIER_PUBLIC_DATA");
  return folder.empty() ? io::Path() : folder / name;
}

}  // namespace farrier::testing
