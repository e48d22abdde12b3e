#pragma once

#include <atomic>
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

/// Serves /metrics, /healthz and /readyz on its own threads until the handle goes.
/// `address` is HOST:PORT, or :PORT for every interface; an empty one serves nothing.
Result<Handle> serveStatus(const std::string& address, const Published& published);

}  // namespace farrier::io
