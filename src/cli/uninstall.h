#pragma once

#include "cli/cluster.h"

/// `farrier uninstall`, which the chart runs before Helm deletes anything.
namespace farrier::cli {

/// Scales the controller to nothing, and waits until its Lease is free.
Result<std::string> stopController(const Context& context, Duration limit);

/// Withdraws the orders, ends the tests and Workflows, has the agents give back the caps, and takes
/// the marks off the Nodes. It says what stays. To run it again is safe.
Result<Shown> giveNodesBack(const Context& context, Duration waitForAgents);

}  // namespace farrier::cli
