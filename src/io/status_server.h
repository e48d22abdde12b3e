#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "base/result.h"
#include "io/loop.h"

namespace farrier::io {

/// What the loop publishes for the server's threads, so that they never wait on it.
class Published {
 public:
  std::atomic<bool> ready = false;

  void setMetrics(std::string text) {
    const std::scoped_lock lock(mutex_);
    metrics_ = std::move(text);
  }
  [[nodiscard]] std::string metrics() const {
    const std::scoped_lock lock(mutex_);
    return metrics_;
  }

 private:
  mutable std::mutex mutex_;
  std::string metrics_;
};

struct HttpReply {
  int status = 200;
  /// JSON, or for a failure the cause in plain text.
  std::string body;
};

/// What a program serves besides its status. Both are called on the server's threads.
struct Routes {
  /// By path, given the request's body.
  std::map<std::string, std::function<HttpReply(std::string_view)>> posts;
  /// By the start of the path, given the rest of it.
  std::map<std::string, std::function<HttpReply(std::string_view)>> gets;
  std::size_t maxBodyBytes = 4096;
};

/// Serves /metrics, /healthz, /readyz and `routes` on its own threads until the handle goes.
/// `address` is HOST:PORT, or :PORT for every interface; an empty one serves nothing.
Result<Handle> serveStatus(const std::string& address, const Published& published,
                           const Routes& routes = {});

}  // namespace farrier::io
