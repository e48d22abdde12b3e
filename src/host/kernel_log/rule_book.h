#pragma once

#include "host/kernel_log/rule.h"

namespace farrier::host {

/// One line's worth of a fault.
struct Sighting {
  Fault fault;
  Counting counting = Counting::Event;
};

/// The rules in order of precedence: the first that matches decides.
class RuleBook {
 public:
  explicit RuleBook(std::vector<Rule> rules) : rules_(std::move(rules)) {}

  [[nodiscard]] std::optional<Sighting> judge(const DriverMessage& message) const;

 private:
  std::vector<Rule> rules_;
};

}  // namespace farrier::host
