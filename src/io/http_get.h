#pragma once

#include "io/status_server.h"

namespace farrier::io {

/// Asks one of Farrier's own servers for a page of up to 1 MiB, and blocks until it has come. This
/// is for farrier-burn, which is copied into other images and so does not link libcurl.
Result<HttpReply> httpGet(const std::string& host, int port, const std::string& path,
                          Duration timeout);

}  // namespace farrier::io
