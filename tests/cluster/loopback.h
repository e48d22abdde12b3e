#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace farrier::testing {

/// An HTTP server on loopback, for as long as it lives.
class Loopback {
 public:
  struct Call {
    std::string method;
    std::string path;
    std::string authorization;
    std::string contentType;
    std::string body;
  };
  /// Gives a status and a body. It runs on another thread, for one call at a time.
  using Handler = std::function<std::pair<int, std::string>(const Call&)>;

  /// With TLS if it is given the path that a .crt and a .key file share.
  explicit Loopback(Handler handler, const std::string& keyPair = {});
  ~Loopback();

  [[nodiscard]] std::string url() const;
  /// The bodies of the POSTs so far.
  [[nodiscard]] std::vector<std::string> posts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace farrier::testing
