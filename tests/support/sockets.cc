#include "support/sockets.h"

#include <netinet/in.h>
#include <sys/socket.h>

namespace farrier::testing {
namespace {

sockaddr_in loopbackAt(int port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

io::File listenOnLoopback(int port) {
  io::File socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopbackAt(port);
  if (::bind(socket.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.fd(), SOMAXCONN) != 0)
    throw std::runtime_error(io::systemError());
  return socket;
}

int portOf(const io::File& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket.fd(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    throw std::runtime_error(io::systemError());
  return ntohs(address.sin_port);
}

io::File connectToLoopback(int port) {
  io::File socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopbackAt(port);
  if (::connect(socket.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return io::File(-1);
  return socket;
}

}  // namespace farrier::testing
