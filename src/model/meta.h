#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/time.h"

namespace farrier {

inline constexpr std::string_view kApiVersion = "farrier.dev/v1alpha1";

/// A kind of object in the Kubernetes API.
struct Resource {
  std::string_view apiVersion;
  std::string_view kind;
  std::string_view plural;
  /// Another project's kind. Where it is not installed, it has no objects.
  bool optional = false;

  /// Empty for the core group.
  [[nodiscard]] std::string_view group() const;
  /// "nodes", "gpunodes.farrier.dev".
  [[nodiscard]] std::string fullName() const;
};

struct Meta {
  std::string name;
  std::string ns;
  std::string uid;
  std::string resourceVersion;
  std::int64_t generation = 0;
  Time createdAt;

  /// "name", or "namespace/name".
  [[nodiscard]] std::string key() const;
  bool operator==(const Meta&) const = default;
};

/// `base` and `suffix` joined by a dash, shortened and hashed if need be to fit a label's value.
std::string derivedName(std::string_view base, std::string_view suffix);

// Defined for each type of the model. Reading is total: what is absent stays at its default.
template <class T>
T fromJson(JsonView json);
template <class T>
Json toJson(const T& value);

template <>
Meta fromJson<Meta>(JsonView json);

}  // namespace farrier
