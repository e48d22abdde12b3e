#pragma once

#include <httplib.h>

#include "io/site.h"

/// What the status server and a site share. The library is slow to compile: keep this within io.
namespace farrier::io {

void send(HttpReply answer, httplib::Response& reply);

/// Binds `address`, and serves on `threads` threads of its own.
Result<Serving> listenOn(const std::string& address, std::shared_ptr<httplib::Server> server,
                         std::size_t threads);

}  // namespace farrier::io
