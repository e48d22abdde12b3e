#include "model/fault.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace farrier {

std::string Fault::id() const {
  return fmt::format("{}/{}@{}", address, code, formatTime(firstSeen.value_or(Time{})));
}

std::string Fault::title() const {
  return address.empty() ? code : fmt::format("{} on {}", code, address);
}

bool Fault::needsRepair() const {
  return takesNodeOut(action) && !historical && !dismissed;
}

void sortGravestFirst(std::vector<Fault>& faults) {
  std::ranges::sort(faults, [](const Fault& a, const Fault& b) {
    return std::tie(b.action, a.address, a.code) < std::tie(a.action, b.address, b.code);
  });
}

}  // namespace farrier
