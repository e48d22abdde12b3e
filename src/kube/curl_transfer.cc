#include "kube/curl_transfer.h"

#include "base/text.h"
#include "base/version.h"

namespace farrier::kube {
namespace {

void setPem(CURL* handle, CURLoption option, std::string pem) {
  if (pem.empty()) return;
  const curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  curl_easy_setopt(handle, option, &blob);
}

std::string urlPart(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

CurlTransfer::CurlTransfer(const Config& config, Request request, const Credential& credential)
    : config_(config), request_(std::move(request)) {
  setAddress();
  setSecurity(credential);
  setMessage(credential);

  const Duration timeout = request_.timeout.value_or(config_.requestTimeout);
  curl_easy_setopt(handle(), CURLOPT_TIMEOUT_MS, long{timeout.count()});
  curl_easy_setopt(handle(), CURLOPT_CONNECTTIMEOUT, 10L);
  // kube-apiserver closes a connection that has been idle for 90 s, and some load balancers do so
  // after 60 s. A write on such a connection can fail.
  curl_easy_setopt(handle(), CURLOPT_MAXAGE_CONN, 50L);
  curl_easy_setopt(handle(), CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle(), CURLOPT_TCP_KEEPIDLE, 15L);
  curl_easy_setopt(handle(), CURLOPT_TCP_KEEPINTVL, 5L);
  curl_easy_setopt(handle(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle(), CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(handle(), CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(handle(), CURLOPT_WRITEDATA, this);
  curl_easy_setopt(
      handle(), CURLOPT_WRITEFUNCTION,
      +[](const char* data, std::size_t, std::size_t size, void* self) -> std::size_t {
        return static_cast<CurlTransfer*>(self)->receive({data, size}) ? size : 0;
      });
}

void CurlTransfer::setAddress() {
  const Endpoint& endpoint = config_.endpoint;
  std::string address = endpoint.server + request_.path;
  if (!endpoint.tlsServerName.empty()) {
    // libcurl verifies the host name in the URL. So the URL gets the TLS server name, and
    // CURLOPT_CONNECT_TO directs the connection to the real address.
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    curl_url_set(url.get(), CURLUPART_URL, address.c_str(), 0);
    const auto real = fmt::format("{}:{}", urlPart(url.get(), CURLUPART_HOST),
                                  urlPart(url.get(), CURLUPART_PORT));
    route_.reset(curl_slist_append(nullptr, ("::" + real).c_str()));
    curl_easy_setopt(handle(), CURLOPT_CONNECT_TO, route_.get());
    addHeader("Host", real);
    curl_url_set(url.get(), CURLUPART_HOST, endpoint.tlsServerName.c_str(), 0);
    address = urlPart(url.get(), CURLUPART_URL);
  }
  curl_easy_setopt(handle(), CURLOPT_URL, address.c_str());
  curl_easy_setopt(handle(), CURLOPT_PROTOCOLS_STR, "https,http");

  // kubectl lets a SOCKS proxy resolve names, which libcurl spells socks5h.
  std::string_view proxy = endpoint.proxyUrl;
  const std::string scheme = consume(proxy, "socks5://") ? "socks5h://" : "";
  if (!proxy.empty())
    curl_easy_setopt(handle(), CURLOPT_PROXY, (scheme + std::string(proxy)).c_str());
}

void CurlTransfer::setSecurity(const Credential& credential) {
  const Endpoint& endpoint = config_.endpoint;
  if (endpoint.skipTlsVerify) {
    curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!endpoint.caFile.empty() || !endpoint.caPem.empty()) {
    // Only the cluster's certificate authority is trusted, and not the system's as well.
    curl_easy_setopt(handle(), CURLOPT_CAPATH, nullptr);
    curl_easy_setopt(handle(), CURLOPT_CAINFO,
                     endpoint.caFile.empty() ? nullptr : endpoint.caFile.c_str());
  }
  setPem(handle(), CURLOPT_CAINFO_BLOB, endpoint.caPem);
  setPem(handle(), CURLOPT_SSLCERT_BLOB, credential.certificatePem);
  setPem(handle(), CURLOPT_SSLKEY_BLOB, credential.keyPem);
  if (credential.user.empty()) return;
  curl_easy_setopt(handle(), CURLOPT_USERNAME, credential.user.c_str());
  curl_easy_setopt(handle(), CURLOPT_PASSWORD, credential.password.c_str());
}

void CurlTransfer::setMessage(const Credential& credential) {
  addHeader("Accept", "application/json");
  addHeader("User-Agent", fmt::format("farrier/{}", kVersion));
  if (!credential.token.empty()) addHeader("Authorization", "Bearer " + credential.token);
  for (const auto& [name, value] : credential.headers) addHeader(name, value);
  const Identity& identity = config_.identity;
  if (!identity.impersonateUser.empty()) addHeader("Impersonate-User", identity.impersonateUser);
  for (const auto& group : identity.impersonateGroups) addHeader("Impersonate-Group", group);
  if (!request_.body.empty()) {
    addHeader("Content-Type", request_.contentType);
    curl_easy_setopt(handle(), CURLOPT_POSTFIELDS, request_.body.c_str());
  }
  curl_easy_setopt(handle(), CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, headers_.get());
}

void CurlTransfer::addHeader(std::string_view name, std::string_view value) {
  const auto line = fmt::format("{}: {}", name, printable(value));
  headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
}

bool CurlTransfer::receive(std::string_view bytes) {
  if (request_.onData && status() == 200) {
    endedByReader_ = !request_.onData(bytes);
    return !endedByReader_;
  }
  body_ += bytes;
  return body_.size() >> 20U < config_.maxResponseMebibytes;
}

int CurlTransfer::status() const {
  long code = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

Result<Response> CurlTransfer::finish(CURLcode code) {
  const Endpoint& endpoint = config_.endpoint;
  const auto server =
      endpoint.title.empty() ? "the API server at " + endpoint.server : endpoint.title;
  if (body_.size() >> 20U >= config_.maxResponseMebibytes)
    return fail("{} sent a response of over {} MiB", server, config_.maxResponseMebibytes);
  if (code != CURLE_OK && !endedByReader_) {
    // These details hold timings, which would make each repeat look like a new problem.
    const bool terse = code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
    return fail("cannot reach {}: {}", server,
                terse || error_.front() == '\0' ? curl_easy_strerror(code) : error_.data());
  }
  Response response{.status = status(), .body = std::move(body_)};
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &seconds);
  if (seconds > 0) response.retryAfter = std::chrono::seconds(std::min<curl_off_t>(seconds, 60));
  curl_header* date = nullptr;
  if (curl_easy_header(handle(), "Date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK) {
    if (const auto sinceEpoch = curl_getdate(date->value, nullptr); sinceEpoch > 0)
      response.date = Time(std::chrono::seconds(sinceEpoch));
  }
  return response;
}

}  // namespace farrier::kube
