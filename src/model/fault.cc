#include "model/fault.h"

#include <fmt/core.h>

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

}  // namespace farrier
