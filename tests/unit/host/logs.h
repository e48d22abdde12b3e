#pragma once

#include "host/kernel_log/scanner.h"
#include "host/rules.h"
#include "support/helpers.h"

namespace farrier::testing {

inline host::RuleBook logRules(const std::vector<std::string>& files) {
  return host::RuleBook(must(host::loadRules(files)).log);
}

inline Result<host::Rules> parseRules(std::string_view yaml, const std::string& file) {
  host::Rules rules;
  const auto added = host::addRules(yaml, file, rules);
  return added ? Result<host::Rules>(rules) : std::unexpected(added.error());
}

inline const host::RuleBook& builtInRules() {
  static const auto kRules = logRules({});
  return kRules;
}

inline Result<host::Scan> scan(std::string_view log, const host::RuleBook& rules = builtInRules()) {
  host::Scanner scanner(rules);
  scanner.feed(log);
  return scanner.finish();
}

/// The messages as raw kmsg records.
inline std::string kmsg(const std::vector<std::string>& messages) {
  std::string log;
  for (int sequence = 0; const auto& message : messages)
    log += fmt::format("3,{},0,-;{}\n", sequence++, message);
  return log;
}

/// Each fault as "Xid79 on 0000:3b:00.0 Reboot x2".
inline std::vector<std::string> summary(const host::Scan& scan) {
  std::vector<std::string> lines;
  lines.reserve(scan.faults.size());
  for (const Fault& fault : scan.faults)
    lines.push_back(fmt::format("{} {} x{}", fault.title(), nameOf(fault.action), fault.count));
  return lines;
}

inline std::vector<std::string> faultsFrom(const std::vector<std::string>& messages) {
  return summary(must(scan(kmsg(messages))));
}

}  // namespace farrier::testing
