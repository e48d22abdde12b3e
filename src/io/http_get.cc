#include "io/http_get.h"

#include <boost/asio/ip/tcp.hpp>

#include "base/text.h"

namespace farrier::io {

Result<HttpReply> httpGet(const std::string& host, int port, const std::string& path,
                          Duration timeout) {
  boost::asio::ip::tcp::iostream stream;
  stream.expires_after(timeout);
  stream.connect(host, std::to_string(port));
  if (!stream) return fail("{}", stream.error().message());
  stream << "GET " << path << " HTTP/1.1\r\nHost: farrier\r\nConnection: close\r\n\r\n"
         << std::flush;
  std::string text(std::size_t{1} << 20U, '\0');
  text.resize(static_cast<std::size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  const auto body = text.find("\r\n\r\n");
  if (stream.error() != boost::asio::error::eof || body == std::string::npos ||
      !text.starts_with("HTTP/1.1 "))
    return fail("its answer is incomplete");
  return HttpReply{static_cast<int>(parseInteger(text.substr(9, 3)).value_or(0)),
                   text.substr(body + 4)};
}

}  // namespace farrier::io
