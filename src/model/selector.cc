#include "model/selector.h"

#include <re2/re2.h>

#include "base/text.h"

namespace farrier {
namespace {

Result<Selector::Requirement> checked(Selector::Requirement requirement) {
  static const RE2 kKey(R"(([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?)"
                        R"([[:alnum:]]([-\w.]{0,61}[[:alnum:]])?)");
  static const RE2 kValue(R"(([[:alnum:]]([-\w.]{0,61}[[:alnum:]])?)?)");
  if (!RE2::FullMatch(requirement.key, kKey)) {
    return fail("\"{}\" is not a label key", shorten(requirement.key, 80));
  }
  for (const std::string& value : requirement.values) {
    if (!RE2::FullMatch(value, kValue))
      return fail("\"{}\" is not a label value", shorten(value, 80));
  }
  return requirement;
}

Result<Selector::Requirement> readExpression(JsonView json) {
  const auto verb = json["operator"].text();
  Selector::Requirement requirement{.key = json["key"].string(),
                                    .negated = verb == "NotIn" || verb == "DoesNotExist"};
  for (const JsonView value : json["values"].items()) requirement.values.push_back(value.string());

  if (verb == "In" || verb == "NotIn") {
    if (requirement.values.empty()) return fail("{} needs values", verb);
  } else if (verb == "Exists" || verb == "DoesNotExist") {
    if (!requirement.values.empty()) return fail("{} takes no values", verb);
  } else {
    return fail("the operator must be In, NotIn, Exists or DoesNotExist");
  }
  return checked(std::move(requirement));
}

}  // namespace

bool Selector::matches(const Labels& labels) const {
  return std::ranges::all_of(requirements, [&](const Requirement& requirement) {
    const auto label = labels.find(requirement.key);
    const bool found = label != labels.end() &&
                       (requirement.values.empty() || contains(requirement.values, label->second));
    return found != requirement.negated;
  });
}

Selector readSelector(JsonView json, std::string_view path, std::vector<std::string>& problems) {
  Selector selector;
  const auto add = [&](std::string_view field, Result<Selector::Requirement> requirement) {
    if (requirement) {
      selector.requirements.push_back(std::move(*requirement));
    } else {
      problems.push_back(fmt::format("{}.{}: {}", path, field, requirement.error().message));
    }
  };
  for (const auto& [key, value] : json["matchLabels"].members()) {
    add("matchLabels", checked({.key = std::string(key), .values = {value.string()}}));
  }
  for (int index = 0; const JsonView expression : json["matchExpressions"].items()) {
    add(fmt::format("matchExpressions[{}]", index++), readExpression(expression));
  }
  return selector;
}

}  // namespace farrier
