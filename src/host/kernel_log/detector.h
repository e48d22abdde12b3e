#pragma once

#include "host/kernel_log/record.h"
#include "host/kernel_log/rule_book.h"
#include "host/nvidia/kernel_log.h"

namespace farrier::host {

/// When a line was read live. A saved log has none of this.
struct Occasion {
  std::optional<Time> time;
  std::string bootId;
  bool historical = false;
};

/// Turns a log's records, in order, into faults: one for each code and device.
class Detector {
 public:
  explicit Detector(const RuleBook& rules) : rules_(rules) {}

  /// Adds the record's fault, if any, to `faults`. Returns whether a GPU driver wrote the record.
  bool read(const Record& record, const Occasion& occasion, std::vector<Fault>& faults);

 private:
  std::optional<DriverMessage> driverMessage(const Record& record);

  const RuleBook& rules_;
  nvidia::LogReader nvidia_;
  /// What recent lines meant. A storm repeats a few lines very many times.
  std::map<std::string, std::optional<Sighting>, std::less<>> remembered_;
};

}  // namespace farrier::host
