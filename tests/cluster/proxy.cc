#include "cluster/proxy.h"

#include <poll.h>
#include <sys/socket.h>

#include <future>
#include <list>

#include "base/time.h"
#include "support/monitoring.h"
#include "support/sockets.h"

namespace farrier::testing {
namespace {

constexpr int kLookUpMilliseconds = 50;

}  // namespace

Proxy::Proxy(int serverPort)
    : serverPort_(serverPort),
      port_(freePort()),
      listener_(listenOnLoopback(port_)),
      acceptor_([this](const std::stop_token& stop) { accept(stop); }) {}

void Proxy::accept(const std::stop_token& stop) {
  std::list<std::future<void>> relays;
  while (!stop.stop_requested()) {
    relays.remove_if([](auto& each) { return each.wait_for(0ms) == std::future_status::ready; });
    pollfd knock{listener_.fd(), POLLIN};
    if (::poll(&knock, 1, kLookUpMilliseconds) <= 0) continue;
    const int client = ::accept4(listener_.fd(), nullptr, nullptr, SOCK_CLOEXEC);
    relays.push_back(std::async(std::launch::async, [=, this] { relay(stop, io::File(client)); }));
  }
}

void Proxy::relay(const std::stop_token& stop, const io::File& client) {
  const io::File server = connectToLoopback(serverPort_);
  std::array<pollfd, 2> ends{{{client.fd(), POLLIN}, {server.fd(), POLLIN}}};
  std::array<char, 65536> piece{};
  while (!stop.stop_requested() && server.fd() >= 0) {
    ::poll(ends.data(), ends.size(), kLookUpMilliseconds);
    const Line line = line_;
    if (line == Line::Cut) {
      ++harmed_;
      return;
    }
    for (std::size_t from = 0; from < ends.size(); ++from) {
      if (ends.at(from).revents == 0) continue;
      const ssize_t size = ::recv(ends.at(from).fd, piece.data(), piece.size(), 0);
      if (size <= 0) return;
      const bool lost = line == Line::Deaf && ends.at(from).fd == server.fd();
      if (lost || line == Line::Slow) ++harmed_;
      if (line == Line::Slow) std::this_thread::sleep_for(150ms);
      if (!lost)
        ::send(ends.at(1 - from).fd, piece.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL);
    }
  }
}

}  // namespace farrier::testing
