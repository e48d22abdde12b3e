#pragma once

#include "burn/collective/meeting.h"
#include "burn/suite/suite.h"

namespace farrier::burn {

/// Runs this node's part of a checked all-reduce, with one rank on each GPU. The report has an
/// entry for each path that model/gpu_test.h lists, and not for each GPU. It judges no speed.
Result<BurnReport> runCollective(const Seat& seat, Duration hangTimeout,
                                 const SuiteOptions& options);

}  // namespace farrier::burn
