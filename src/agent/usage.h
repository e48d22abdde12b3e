#pragma once

#include "model/readings.h"
#include "model/usage.h"

namespace farrier::agent {

struct Holding {
  double vramBytes = 0;
  Reading spilledBytes;
};

/// By GPU and pod. Memory outside any pod has the empty uid.
using Holdings = std::map<std::pair<std::string, std::string>, Holding>;

Holdings holdingsOf(const HostSample& sample);

/// All but the energy, which takes more than one sample.
Usage usageOf(const HostSample& sample);

}  // namespace farrier::agent
