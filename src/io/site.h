#pragma once

#include "io/file.h"
#include "io/status_server.h"

namespace farrier::io {

struct PageRequest {
  /// Decoded, and without the query.
  std::string path;
  /// The Host header.
  std::string host;
};

/// Pages that can only be read.
struct Site {
  /// Called on the server's threads.
  std::function<HttpReply(const PageRequest&)> get;
  /// For every reply.
  std::map<std::string, std::string> headers;
  /// With these it speaks TLS.
  Path certificate;
  Path key;
};

struct Serving {
  Handle handle;
  int port = 0;
};

/// `address` is as for `serveStatus`, and port 0 takes any that is free. A client that already has
/// a page gets a 304.
Result<Serving> serveSite(const std::string& address, const Site& site);

}  // namespace farrier::io
