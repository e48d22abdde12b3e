#pragma once

#include "controller/store.h"

namespace farrier::controller {

/// `store` is null on a replica that is not deciding, which then says nothing about any node.
std::string renderMetrics(const Store* store, Time now);

}  // namespace farrier::controller
