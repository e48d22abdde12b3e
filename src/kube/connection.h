#pragma once

#include <memory>

#include "io/system_loop.h"
#include "kube/list.h"

namespace farrier::kube {

/// A client for a real API server. The blocking calls run the loop until they have an answer, so
/// they are for start-up and command lines, never for callbacks.
class Connection {
 public:
  Connection(io::SystemLoop& loop, const Config& config);
  static Result<std::unique_ptr<Connection>> open(io::SystemLoop& loop,
                                                  const ConnectionFlags& flags);

  [[nodiscard]] Client& client() { return client_; }

  Reply call(Request request);

  template <class T>
  ApiResult<std::vector<T>> list(const std::string& fieldSelector = {}) {
    ApiResult<std::vector<T>> items;
    bool finished = false;
    const io::Handle listing =
        kube::list<T>(client_, fieldSelector, [&](ApiResult<Listing<T>> listed) {
          items = listed ? ApiResult<std::vector<T>>(std::move(listed->items))
                         : std::unexpected(listed.error());
          finished = true;
        });
    loop_.runUntil([&] { return finished; });
    return items;
  }

 private:
  io::SystemLoop& loop_;
  std::unique_ptr<Transport> transport_;
  Credentials credentials_;
  Client client_;
};

}  // namespace farrier::kube
