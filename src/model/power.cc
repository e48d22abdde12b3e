#include "model/power.h"

#include <algorithm>

namespace farrier {

Watts PowerDevice::unclamped(const Cap& cap) const {
  if (!cap.percent || !defaultWatts) return cap.watts;
  const double share = std::floor(*defaultWatts * *cap.percent / 100);
  return std::min(share, cap.watts.value_or(share));
}

Watts PowerDevice::wattsFor(const Cap& cap) const {
  const Watts wanted = unclamped(cap);
  if (!wanted) return std::nullopt;
  // Intel shows no range, and writing 0 turns its limit off.
  const double most = maxWatts.value_or(std::max(defaultWatts, originalWatts).value_or(*wanted));
  return std::max({std::min(*wanted, most), minWatts.value_or(0), 1.0});
}

}  // namespace farrier
