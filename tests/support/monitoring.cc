#include "support/monitoring.h"

#include "io/system_loop.h"
#include "kube/curl_transport.h"
#include "support/helpers.h"
#include "support/sockets.h"

namespace farrier::testing {

int freePort() {
  return portOf(listenOnLoopback(0));
}

std::string httpGet(int port, const std::string& path) {
  io::SystemLoop loop;
  const auto transport = kube::makeCurlTransport(
      loop, {.endpoint = {.server = fmt::format("http://127.0.0.1:{}", port)}});
  std::optional<std::string> body;
  const io::Handle call = transport->send(
      {.path = path}, {},
      [&](const Result<kube::Response>& response) { body = response ? response->body : ""; });
  loop.runUntil([&] { return body.has_value(); });
  return body.value();
}

std::string lintMetrics(const std::string& page) {
  const TempDir dir;
  const auto exit = run({"sh", "-c", R"(promtool check metrics < "$0")", dir.write("page", page)});
  return exit.code == 0 ? "" : "promtool: " + exit.output + exit.errors;
}

double mebibytesOf(int pid, const std::string& field) {
  const std::string status = io::readValue(fmt::format("/proc/{}/status", pid));
  return std::stod(status.substr(status.find(field + ":") + field.size() + 1)) / 1024;
}

void eventually(std::string_view what, const std::function<bool()>& condition) {
  io::SystemLoop loop;
  for (const Duration deadline = loop.monotonic() + 90s; !condition();) {
    if (loop.monotonic() > deadline)
      throw std::runtime_error(fmt::format("gave up waiting for {}", what));
    bool lookAgain = false;
    const io::Handle timer = loop.after(15ms, [&] { lookAgain = true; });
    loop.runUntil([&] { return lookAgain; });
  }
}

}  // namespace farrier::testing
