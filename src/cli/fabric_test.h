#pragma once

#include "cli/test.h"
#include "model/fabric_test.h"

namespace farrier::cli {

/// `farrier test --recipe collective`: creates a FabricTest of the nodes that `operands` and `-l`
/// name, follows it on standard error, and prints what it found.
Result<Shown> testFabric(const Context& context, const std::vector<std::string>& operands,
                         const TestOptions& options);

Shown showFabricTest(const FabricTest& test, const Output& output);

}  // namespace farrier::cli
