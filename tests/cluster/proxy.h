#pragma once

#include <atomic>
#include <thread>

#include "io/file.h"

namespace farrier::testing {

/// Passes TCP between two loopback ports, as well or as badly as it is told to.
class Proxy {
 public:
  enum class Line : std::uint8_t {
    Good,
    /// Each piece is 150 ms late.
    Slow,
    /// Bytes go to the server and none come back, so writes are in doubt.
    Deaf,
    /// Every connection is closed.
    Cut
  };

  explicit Proxy(int serverPort);

  [[nodiscard]] int port() const { return port_; }
  void set(Line line) { line_ = line; }
  /// How many pieces or connections it has treated badly.
  [[nodiscard]] int harmed() const { return harmed_; }

 private:
  void accept(const std::stop_token& stop);
  void relay(const std::stop_token& stop, const io::File& client);

  int serverPort_;
  int port_;
  io::File listener_;
  std::atomic<Line> line_ = Line::Good;
  std::atomic<int> harmed_ = 0;
  std::jthread acceptor_;
};

}  // namespace farrier::testing
