#pragma once

#include "agent/order_runner.h"
#include "kube/client.h"

namespace farrier::agent {

/// Reads the facts about an order for `node` from the API server.
ReadOrderFacts orderFactsFrom(kube::Client& client, std::string node);

}  // namespace farrier::agent
