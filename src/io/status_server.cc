#include "io/status_server.h"

#include <httplib.h>

#include <future>

#include "base/text.h"

namespace farrier::io {
namespace {

std::shared_ptr<httplib::Server> makeServer(const Published& published) {
  auto server = std::make_shared<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(2); };
  server->set_payload_max_length(4096);
  server->set_keep_alive_max_count(1);
  // The library's default, SO_REUSEPORT, would let two programs share a port unnoticed.
  server->set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server->Get("/healthz",
              [](const auto&, auto& reply) { reply.set_content("ok\n", "text/plain"); });
  server->Get("/readyz", [&published](const auto&, auto& reply) {
    const bool isReady = published.ready;
    reply.status = isReady ? 200 : 503;
    reply.set_content(isReady ? "ok\n" : "not ready\n", "text/plain");
  });
  server->Get("/metrics", [&published](const auto&, auto& reply) {
    reply.set_content(published.metrics(), "text/plain; version=0.0.4; charset=utf-8");
  });
  return server;
}

}  // namespace

Result<Handle> serveStatus(const std::string& address, const Published& published) {
  if (address.empty()) return Handle();
  const auto colon = address.rfind(':');
  const auto port = parseInteger(address.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || port < 0 || port > 65535) {
    return fail("cannot listen on {}: expected HOST:PORT or :PORT", address);
  }
  std::string host = colon == 0 ? "0.0.0.0" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  auto server = makeServer(published);
  if (!server->bind_to_port(host, static_cast<int>(port))) {
    return fail("cannot listen on {}: the port is taken, or the address is not local", address);
  }
  const auto serving =
      std::async(std::launch::async, [server] { server->listen_after_bind(); }).share();
  return Handle([server, serving] {
    // A stop that comes before the thread has begun to listen would be lost.
    while (serving.wait_for(5ms) == std::future_status::timeout) {
      if (server->is_running()) break;
    }
    server->stop();
    serving.wait();
  });
}

}  // namespace farrier::io
