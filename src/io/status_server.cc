#include "io/status_server.h"

#include <httplib.h>

#include <future>

#include "base/text.h"

namespace farrier::io {
namespace {

// With a charset, the library does not spend longer compressing a reply than it took to make.
void send(HttpReply answer, httplib::Response& reply) {
  reply.status = answer.status;
  reply.set_header("Content-Type",
                   answer.status == 200 ? "application/json; charset=utf-8" : "text/plain");
  reply.body = std::move(answer.body);
}

std::shared_ptr<httplib::Server> makeServer(const Published& published, const Routes& routes) {
  auto server = std::make_shared<httplib::Server>();
  server->new_task_queue = [threads = 2 + routes.posts.size()] {
    return new httplib::ThreadPool(threads);
  };
  server->set_payload_max_length(routes.maxBodyBytes);
  server->set_tcp_nodelay(true);
  for (const auto& [path, answer] : routes.posts) {
    // The library's limit holds only for a body whose length is declared.
    server->Post(path, [answer, most = routes.maxBodyBytes](const httplib::Request&,
                                                            httplib::Response& reply,
                                                            const httplib::ContentReader& read) {
      std::string body;
      const bool whole = read([&](const char* data, std::size_t size) {
        return body.append(data, size).size() <= most;
      });
      send(whole ? answer(body)
                 : HttpReply{413, fmt::format("the body is cut short, or over {} bytes\n", most)},
           reply);
    });
  }
  for (const auto& [start, answer] : routes.gets) {
    server->Get(start + "([^/]{1,253})",
                [answer](const httplib::Request& request, httplib::Response& reply) {
                  send(answer(request.matches[1].str()), reply);
                });
  }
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

Result<Handle> serveStatus(const std::string& address, const Published& published,
                           const Routes& routes) {
  if (address.empty()) return Handle();
  const auto colon = address.rfind(':');
  const auto port = parseInteger(address.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || port < 0 || port > 65535) {
    return fail("cannot listen on {}: expected HOST:PORT or :PORT", address);
  }
  std::string host = colon == 0 ? "0.0.0.0" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  auto server = makeServer(published, routes);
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
