#pragma once

#include <set>

#include "base/json.h"
#include "base/time.h"

namespace farrier {

/// What reading one document has turned up.
struct Findings {
  /// Each names its field.
  std::vector<std::string> problems;
  /// The paths that were asked for, in lower case.
  std::set<std::string> visited;
};

/// One field of settings that a person wrote, which knows its own path. They come from the API,
/// and from YAML in which every scalar is text, so numbers and truths are read in both forms, and
/// names in any letter case. A reader leaves its target alone where the field is absent or wrong.
class Field {
 public:
  Field(JsonView json, std::string path, Findings& findings)
      : json_(json), path_(std::move(path)), findings_(findings) {}

  Field operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Field> items() const;
  /// The members of a map whose keys are the writer's own.
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const;

  [[nodiscard]] JsonView json() const { return json_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool exists() const { return json_.exists(); }
  /// Any scalar as text; empty if it is absent.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<bool> truth() const;
  [[nodiscard]] std::vector<std::string> texts() const;

  void reject(std::string_view expected) const;
  void complain(std::string_view problem) const;

  template <class T>
  void read(T& target, std::optional<T> parsed, std::string_view expected) const {
    if (parsed) {
      target = *parsed;
    } else if (exists()) {
      reject(expected);
    }
  }
  void readText(std::string& target) const;
  void readTruth(bool& target) const;
  void readInteger(std::int64_t& target, std::int64_t least, std::int64_t most = 1'000'000) const;
  void readNumber(std::optional<double>& target, double least, double most) const;
  void readDuration(Duration& target, Duration atLeast = 1s) const;

  /// The paths below this one that no reader has asked for.
  [[nodiscard]] std::vector<std::string> unread() const;

 private:
  [[nodiscard]] Field child(JsonView json, std::string path) const;
  [[nodiscard]] std::string pathTo(std::string_view key) const;

  JsonView json_;
  std::string path_;
  Findings& findings_;
};

}  // namespace farrier
