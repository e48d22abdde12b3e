#include "model/meta.h"

#include "base/text.h"

namespace farrier {

std::string_view Resource::group() const {
  const auto slash = apiVersion.find('/');
  return slash == std::string_view::npos ? "" : apiVersion.substr(0, slash);
}

std::string Resource::fullName() const {
  return group().empty() ? std::string(plural) : fmt::format("{}.{}", plural, group());
}

std::string Meta::key() const {
  return ns.empty() ? name : fmt::format("{}/{}", ns, name);
}

std::string derivedName(std::string_view base, std::string_view suffix) {
  constexpr std::size_t kMaxLabelValue = 63;
  if (base.size() + 1 + suffix.size() <= kMaxLabelValue) return fmt::format("{}-{}", base, suffix);
  const std::string tail = fmt::format("-{}-{}", shortHash(base), suffix);
  std::string_view head = base.substr(0, kMaxLabelValue - tail.size());
  if (head.ends_with('.')) head.remove_suffix(1);
  return fmt::format("{}{}", head, tail);
}

template <>
Meta fromJson<Meta>(JsonView json) {
  return {.name = json["name"].string(),
          .ns = json["namespace"].string(),
          .uid = json["uid"].string(),
          .resourceVersion = json["resourceVersion"].string(),
          .generation = json["generation"].integer().value_or(0),
          .createdAt = parseTime(json["creationTimestamp"].text()).value_or(Time{})};
}

}  // namespace farrier
