#include <sys/socket.h>

#include "io/site.h"
#include "support/helpers.h"
#include "support/monitoring.h"
#include "support/sockets.h"

namespace farrier::testing {
namespace {

class HttpLimits : public ::testing::Test {
 protected:
  /// Sends `start`, and then `filler` again and again until the server hangs up. Returns how many
  /// bytes of that it took, of at most 256 MiB.
  [[nodiscard]] std::size_t takenOf(std::string_view start, std::string_view filler) const {
    const io::File socket = connectToLoopback(port);
    ::send(socket.fd(), start.data(), start.size(), MSG_NOSIGNAL);
    std::string block;
    while (block.size() < 65536) block += filler;
    std::size_t taken = 0;
    while (taken < 256 * kMebibyte &&
           ::send(socket.fd(), block.data(), block.size(), MSG_NOSIGNAL) > 0)
      taken += block.size();
    return taken;
  }

  [[nodiscard]] std::string answerTo(const std::string& request) const {
    const io::File socket = connectToLoopback(port);
    ::send(socket.fd(), request.data(), request.size(), MSG_NOSIGNAL);
    std::string answer(4096, '\0');
    answer.resize(static_cast<std::size_t>(
        std::max<ssize_t>(::recv(socket.fd(), answer.data(), answer.size(), 0), 0)));
    return answer;
  }

  static constexpr std::size_t kMebibyte = std::size_t{1} << 20U;
  const int port = freePort();
  io::Published published;
  const io::Handle server = must(io::serveStatus(
      fmt::format("127.0.0.1:{}", port), published,
      {.posts = {{"/echo",
                  [](std::string_view body) { return io::HttpReply{200, std::string(body)}; }}},
       .maxBodyBytes = 1000}));
};

// The sockets' own buffers take some megabytes.
TEST_F(HttpLimits, ARequestWithoutEndIsDropped) {
  EXPECT_LT(takenOf("GET /", "a"), 32 * kMebibyte);
  EXPECT_LT(takenOf("GET /healthz HTTP/1.1\r\nName: ", "a"), 32 * kMebibyte);
  EXPECT_LT(takenOf("GET /healthz HTTP/1.1\r\n", "Name: value\r\n"), 32 * kMebibyte);
  const std::string chunked = " HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_LT(takenOf("POST /echo" + chunked, "1"), 32 * kMebibyte);
  EXPECT_LT(takenOf("POST /unknown" + chunked, "1\r\na\r\n"), 32 * kMebibyte);
  EXPECT_EQ(httpGet(port, "/healthz"), "ok\n");
}

TEST_F(HttpLimits, ABodyJustPastTheLimitIsRefused) {
  const auto post = [&](std::size_t size) {
    return answerTo(fmt::format("POST /echo HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", size,
                                std::string(size, 'a')));
  };
  EXPECT_THAT(post(1000), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(post(1001), StartsWith("HTTP/1.1 413"));
}

TEST_F(HttpLimits, AClientThatNeverFinishesItsHeadersIsDropped) {
  EXPECT_THAT(answerTo("GET /healthz HTTP/1.1\r\n"), Not(HasSubstr("200")));
  EXPECT_EQ(httpGet(port, "/healthz"), "ok\n");
}

}  // namespace
}  // namespace farrier::testing
