#include "kube/connection.h"

#include "kube/curl_transport.h"

namespace farrier::kube {

Connection::Connection(io::SystemLoop& loop, const Config& config)
    : loop_(loop),
      transport_(makeCurlTransport(loop, config)),
      credentials_(loop, config.identity, io::processRunner(loop)),
      client_(loop, *transport_, credentials_) {}

Result<std::unique_ptr<Connection>> Connection::open(io::SystemLoop& loop,
                                                     const ConnectionFlags& flags) {
  const auto config = loadConfig(flags, Surroundings::ofThisProcess());
  if (!config) return std::unexpected(config.error());
  return std::make_unique<Connection>(loop, *config);
}

Reply Connection::call(Request request) {
  Reply answer;
  bool finished = false;
  const io::Handle sending = client_.send(std::move(request), [&](const Reply& reply) {
    answer = reply;
    finished = true;
  });
  loop_.runUntil([&] { return finished; });
  return answer;
}

}  // namespace farrier::kube
