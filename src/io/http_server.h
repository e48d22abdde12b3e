#pragma once

#include <httplib.h>

#include "io/site.h"

/// What the status server and a site share. The library is slow to compile: keep this within io.
namespace farrier::io {

void send(HttpReply answer, httplib::Response& reply);

/// A server that drops a client whose request is too large or too slow. The library's own limits
/// apply only once a line has been read whole, and to the number of headers not at all.
std::shared_ptr<httplib::Server> makeBoundedServer(std::size_t maxBodyBytes);

/// Binds `address`, and serves on `threads` threads of its own.
Result<Serving> listenOn(const std::string& address, std::shared_ptr<httplib::Server> server,
                         std::size_t threads);

}  // namespace farrier::io
