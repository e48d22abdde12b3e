#pragma once

#include <memory>

#include "io/system_loop.h"
#include "kube/transport.h"

namespace farrier::kube {

/// HTTP/1.1 over a pool of kept-alive connections. libcurl sends no HTTP/2 pings, so with one
/// shared connection a half-dead peer would stall every watch and the lease together.
std::unique_ptr<Transport> makeCurlTransport(io::SystemLoop& loop, const Config& config);

}  // namespace farrier::kube
