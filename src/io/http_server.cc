#include "io/http_server.h"

#include <future>

#include "base/text.h"

namespace farrier::io {

void send(HttpReply answer, httplib::Response& reply) {
  reply.status = answer.status;
  reply.set_header("Content-Type", answer.status == 200 ? answer.contentType : "text/plain");
  reply.body = std::move(answer.body);
}

Result<Serving> listenOn(const std::string& address, std::shared_ptr<httplib::Server> server,
                         std::size_t threads) {
  const auto colon = address.rfind(':');
  auto port = parseInteger(address.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || port < 0 || port > 65535) {
    return fail("cannot listen on {}: expected HOST:PORT or :PORT", address);
  }
  std::string host = colon == 0 ? "0.0.0.0" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  server->new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server->set_tcp_nodelay(true);
  server->set_keep_alive_max_count(1);
  // The library's default, SO_REUSEPORT, would let two programs share a port unnoticed.
  server->set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  if (port == 0) {
    port = server->bind_to_any_port(host);
  } else if (!server->bind_to_port(host, static_cast<int>(port))) {
    port = -1;
  }
  if (port < 0)
    return fail("cannot listen on {}: the port is taken, or the address is not local", address);
  const auto serving =
      std::async(std::launch::async, [server] { server->listen_after_bind(); }).share();
  Handle stop([server = std::move(server), serving] {
    // A stop that comes before the thread has begun to listen would be lost.
    while (serving.wait_for(5ms) == std::future_status::timeout) {
      if (server->is_running()) break;
    }
    server->stop();
    serving.wait();
  });
  return Serving{std::move(stop), static_cast<int>(port)};
}

}  // namespace farrier::io
