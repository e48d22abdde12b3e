#include "host/intel/kernel_log.h"

#include "host/kernel_log/pattern.h"
#include "host/pci.h"

namespace farrier::host::intel {

std::optional<DriverMessage> readLogLine(std::string_view text) {
  static const Pattern kPrefix(R"((xe|i915) ([[:xdigit:]:]+\.\d): )");
  static const Pattern kDecoration(
      R"((?:\[drm(?::[\w.]+ \[\w+\])?\] |\*ERROR\* |Tile\d+: |GT\d+: )*)");
  std::string driver;
  std::string address;
  if (!kPrefix.consume(text, &driver, &address)) return std::nullopt;
  kDecoration.consume(text);
  return DriverMessage{.source = driver == "xe" ? Source::Xe : Source::I915,
                       .address = normalAddress(address),
                       .text = text};
}

}  // namespace farrier::host::intel
