#include "io/site.h"

#include "io/http_server.h"

namespace farrier::io {

Result<Serving> serveSite(const std::string& address, const Site& site) {
  constexpr std::size_t kThreads = 8;
  const std::shared_ptr<httplib::Server> server =
      site.key.empty()
          ? makeBoundedServer(0)
          : std::make_shared<httplib::SSLServer>(site.certificate.c_str(), site.key.c_str());
  if (!server->is_valid()) return fail("cannot use the certificate {}", site.certificate.string());
  server->set_default_headers({site.headers.begin(), site.headers.end()});
  // Before routing, so that no request's body is ever read.
  server->set_pre_routing_handler(
      [get = site.get](const httplib::Request& request, httplib::Response& reply) {
        HttpReply answer = request.method == "GET" || request.method == "HEAD"
                               ? get({request.path, request.get_header_value("Host")})
                               : HttpReply{405, "this can only be read\n"};
        if (answer.status == 200) {
          const auto tag = fmt::format("\"{:x}\"", std::hash<std::string>()(answer.body));
          reply.set_header("ETag", tag);
          if (request.get_header_value("If-None-Match") == tag) {
            reply.status = 304;
            return httplib::Server::HandlerResponse::Handled;
          }
        }
        send(std::move(answer), reply);
        return httplib::Server::HandlerResponse::Handled;
      });
  return listenOn(address, server, kThreads);
}

}  // namespace farrier::io
