#include "cluster/loopback.h"

#include <httplib.h>

#include "support/monitoring.h"

namespace farrier::testing {

struct Loopback::State {
  std::unique_ptr<httplib::Server> server;
  std::string url;
  std::mutex mutex;
  std::vector<std::string> posts;
  std::thread thread;
};

Loopback::Loopback(Handler handler, const std::string& keyPair)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.server = keyPair.empty() ? std::make_unique<httplib::Server>()
                                 : std::make_unique<httplib::SSLServer>((keyPair + ".crt").c_str(),
                                                                        (keyPair + ".key").c_str());
  const auto serve = [&state, handler = std::move(handler)](const httplib::Request& request,
                                                            httplib::Response& response) {
    const std::scoped_lock lock(state.mutex);
    if (request.method == "POST") state.posts.push_back(request.body);
    const auto [status, body] =
        handler({request.method, request.path, request.get_header_value("Authorization"),
                 request.get_header_value("Content-Type"), request.body});
    response.status = status;
    response.set_content(body, "application/json");
  };
  state.server->set_keep_alive_timeout(1).Get(".*", serve).Post(".*", serve);
  state.url = (keyPair.empty() ? "http://127.0.0.1:" : "https://127.0.0.1:") +
              std::to_string(state.server->bind_to_any_port("127.0.0.1"));
  state.thread = std::thread([&state] { state.server->listen_after_bind(); });
  eventually("the server", [&] { return state.server->is_running(); });
}

Loopback::~Loopback() {
  state_->server->stop();
  state_->thread.join();
}

std::string Loopback::url() const {
  return state_->url;
}

std::vector<std::string> Loopback::posts() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->posts;
}

}  // namespace farrier::testing
