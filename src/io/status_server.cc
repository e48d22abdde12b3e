#include "io/status_server.h"

#include "io/http_server.h"

namespace farrier::io {
namespace {

std::shared_ptr<httplib::Server> makeServer(const Published& published, const Routes& routes) {
  auto server = makeBoundedServer(routes.maxBodyBytes);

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
    server->Get(start + (start.ends_with('/') ? "([^/]{1,253})" : "()"),
                [answer](const httplib::Request& request, httplib::Response& reply) {
                  send(answer(request.matches[1].str()), reply);
                });
  }

  server->Get("/healthz",
              [](const auto&, auto& reply) { reply.set_content("ok\n", "text/plain"); });
  server->Get("/readyz", [&published](const auto&, auto& reply) {
    const bool isReady = published.ready;
    reply.status = isReady ? 200 : 503;
    reply.set_content(isReady ? "ok\n" : "not ready\n", "text/plain");
  });
  server->Get("/metrics", [&published](const auto&, auto& reply) {
    reply.set_content(published.metrics.get(), "text/plain; version=0.0.4; charset=utf-8");
  });
  return server;
}

}  // namespace

Result<Handle> serveStatus(const std::string& address, const Published& published,
                           const Routes& routes) {
  if (address.empty()) return Handle();
  auto serving = listenOn(address, makeServer(published, routes), 2 + routes.posts.size());
  if (!serving) return std::unexpected(serving.error());
  return std::move(serving->handle);
}

}  // namespace farrier::io
