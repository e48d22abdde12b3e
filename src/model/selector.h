#pragma once

#include <string>
#include <vector>

#include "model/node.h"

namespace farrier {

/// A Kubernetes label selector. With no requirement it matches everything.
struct Selector {
  struct Requirement {
    std::string key;
    /// Empty asks only whether the label is there.
    std::vector<std::string> values;
    bool negated = false;
  };

  std::vector<Requirement> requirements;

  [[nodiscard]] bool matches(const Labels& labels) const;
};

/// A faulty requirement is left out and described in `problems`, with `path` as its field's name.
Selector readSelector(JsonView json, std::string_view path, std::vector<std::string>& problems);

}  // namespace farrier
