#include "controller/prometheus_login.h"

#include <re2/re2.h>

#include "base/regex.h"
#include "base/text.h"
#include "io/yaml.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kMostHeaders = 32;
constexpr std::size_t kLongestHeaderValue = std::size_t{16} * 1024;

bool isHeaderValue(std::string_view text) {
  return text.size() <= kLongestHeaderValue &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Windows editors put a byte order mark at the start of a file.
std::string_view withoutEdges(std::string_view text) {
  consume(text, "\xEF\xBB\xBF");
  return trim(text);
}

Result<> readHeaders(std::string_view text, kube::Credential& credential) {
  static const RE2 kHeader(R"(([-\w]{1,128})\s*:\s*(.+))");
  for (std::size_t number = 0; const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string_view header = withoutEdges(line);
    if (header.empty() || header.starts_with('#')) continue;
    auto& [name, value] = credential.headers.emplace_back();
    if (!RE2::FullMatch(re2View(header), kHeader, &name, &value) || !isHeaderValue(value))
      return fail("line {} of its key headers is not NAME: VALUE, in ASCII and under 16 KiB",
                  number);
    if (credential.headers.size() > kMostHeaders)
      return fail("it has over {} headers", kMostHeaders);
    if (lowercase(name) == "authorization" && !credential.token.empty())
      return fail("it has both a token and the header Authorization");
  }
  return {};
}

}  // namespace

Result<PrometheusLogin> prometheusLoginIn(JsonView secret) {
  const auto value = [&](std::string_view key) {
    return io::decodeBase64(secret["data"][key].text());
  };
  PrometheusLogin login{{.token = std::string(withoutEdges(value("token")))}, value("ca.crt")};
  if (!isHeaderValue(login.credential.token))
    return fail("its token is not one line of ASCII, under 16 KiB");
  if (!login.caPem.empty() && !login.caPem.contains("-----BEGIN CERTIFICATE-----"))
    return fail("its key ca.crt has no certificate in PEM format");
  if (const auto read = readHeaders(value("headers"), login.credential); !read)
    return std::unexpected(read.error());
  if (login.credential.token.empty() && login.caPem.empty() && login.credential.headers.empty())
    return fail("it has none of the keys token, ca.crt and headers");
  return login;
}

}  // namespace farrier::controller
