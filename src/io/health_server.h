#pragma once

#include <atomic>
#include <string>

#include "base/result.h"
#include "io/loop.h"

namespace farrier::io {

/// Serves /healthz, and /readyz from `ready`, on its own threads until the handle goes.
/// `address` is HOST:PORT, or :PORT for every interface; an empty one serves nothing.
Result<Handle> serveHealth(const std::string& address, const std::atomic<bool>& ready);

}  // namespace farrier::io
