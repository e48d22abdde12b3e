#pragma once

#include "base/table.h"
#include "model/readings.h"

namespace farrier::cli {

struct Inspection {
  /// With the kernel log among its sources.
  HostSample sample;
  std::vector<Fault> faults;

  /// Why the lack of a fault proves nothing; empty when it does.
  [[nodiscard]] std::string doubt() const;
  [[nodiscard]] bool needsAction() const {
    return std::ranges::any_of(faults, &Fault::needsRepair);
  }
};

std::string describe(const Inspection& inspection, const Screen& screen);

}  // namespace farrier::cli
