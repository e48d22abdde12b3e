#include "controller/slurmrestd.h"

#include <openssl/hmac.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/redfish.h"
#include "io/yaml.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

std::string base64Url(std::string_view bytes) {
  std::string text = io::encodeBase64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

// The token travels over plain HTTP, so it lasts only as long as clocks may differ.
std::string tokenOfRoot(const std::string& key, Time now) {
  const std::int64_t seconds = now.time_since_epoch() / 1s;
  const std::string claims =
      base64Url(dump({{"alg", "HS256"}, {"typ", "JWT"}})) + "." +
      base64Url(dump({{"sun", "root"}, {"iat", seconds}, {"exp", seconds + 300}}));
  const std::vector<unsigned char> bytes(claims.begin(), claims.end());
  std::array<unsigned char, 32> signature{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes.data(), bytes.size(),
       signature.data(), nullptr);
  return claims + "." + base64Url(std::string(signature.begin(), signature.end()));
}

// slurmrestd may report an error in a response whose status is 200.
Result<JsonDocument> answerIn(const Result<kube::Response>& response) {
  if (!response) return std::unexpected(response.error());
  auto body = JsonDocument::parse(response->body).value_or(JsonDocument());
  const auto errors = body["errors"].items();
  if (response->status == 200 && body.root().isObject() && errors.empty()) return body;
  const std::string said = errors.empty() ? response->body
                                          : fmt::format("{} ({})", errors[0]["description"].text(),
                                                        errors[0]["error"].text());
  return fail("slurmrestd answered {}: {}", response->status, printable(shorten(trim(said), 200)));
}

}  // namespace

Result<SlurmCluster> SlurmCluster::parse(std::string_view text) {
  const std::size_t equals = text.find('=');
  const auto names = split(text.substr(0, equals), '/');
  if (names.size() != 2 || !std::ranges::all_of(names, isObjectName))
    return fail("--soperator {} is not NAMESPACE/NAME or NAMESPACE/NAME=URL", text);
  SlurmCluster cluster{std::string(names[0]), std::string(names[1]),
                       fmt::format("http://{}-rest-svc.{}.svc:6820", names[1], names[0])};
  if (equals != std::string_view::npos) cluster.url = text.substr(equals + 1);
  if (!cluster.url.starts_with("http://") && !cluster.url.starts_with("https://"))
    return fail("the URL of --soperator {} must begin with https:// or http://", text);
  return cluster;
}

Slurmrestd::Slurmrestd(kube::Client& client, const kube::Dial& dial, SlurmCluster cluster)
    : client_(client),
      cluster_(std::move(cluster)),
      transport_(dial({.endpoint = {.server = cluster_.url, .title = cluster_.url},
                       .requestTimeout = 10s,
                       .maxResponseMebibytes = 4})) {}

io::Handle Slurmrestd::call(const std::string& node, std::string body, Callback done) {
  const kube::Request request{.method = body.empty() ? "GET" : "POST",
                              .path = "/slurm/v0.0.44/node/" + kube::escaped(node),
                              .body = std::move(body)};
  if (!key_.empty()) return send(request, std::move(done));
  auto step = std::make_shared<io::Handle>();
  *step = client_.send(
      kube::get(kSecret, {cluster_.name + "-rest-jwt-key", cluster_.ns}),
      [this, request, done = std::move(done), next = step.get()](const kube::Reply& secret) {
        if (!secret) return done(fail("{}", secret.error().message));
        key_ = io::decodeBase64((*secret)["data"]["rest_jwt.key"].text());
        *next = send(request, done);
      });
  return io::Handle([step]() mutable { step.reset(); });
}

io::Handle Slurmrestd::send(const kube::Request& request, Callback done) {
  return transport_->send(request, {.token = tokenOfRoot(key_, client_.loop().now())},
                          [this, done = std::move(done)](const Result<kube::Response>& response) {
                            auto answer = answerIn(response);
                            if (response && !answer) key_.clear();
                            done(std::move(answer));
                          });
}

}  // namespace farrier::controller
