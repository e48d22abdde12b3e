#include "controller/redfish.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/yaml.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

constexpr std::size_t kMaxSystems = 32;

std::string hexDigits(std::string_view uuid) {
  std::string digits = lowercase(trim(uuid));
  std::erase(digits, '-');
  return digits;
}

/// Firmware that was never given a UUID reports one of these on every machine.
bool isUnique(const std::string& digits) {
  return digits.size() == 32 && digits != std::string(32, '0') && digits != std::string(32, 'f') &&
         digits != "03000200040005000006000700080009";
}

/// A BMC's links stay on that BMC, or its credentials would go wherever it pointed.
bool isOwnPath(std::string_view path) {
  return path.starts_with("/redfish/") && printable(path) == path && !path.contains(' ');
}

std::string refusalIn(const kube::Response& response) {
  if (response.status == 401 || response.status == 403)
    return fmt::format("it refused the Secret's credentials ({})", response.status);
  const auto body = JsonDocument::parse(response.body).value_or(JsonDocument());
  const auto details = body["error"]["@Message.ExtendedInfo"].items();
  const auto message = (details.empty() ? body["error"]["message"] : details[0]["Message"]).text();
  return fmt::format("it answered {}{}{}", response.status, message.empty() ? "" : ", ", message);
}

}  // namespace

bool isSameMachine(std::string_view nodeUuid, std::string_view redfishUuid) {
  const std::string node = hexDigits(nodeUuid);
  const std::string other = hexDigits(redfishUuid);
  if (!isUnique(node) || !isUnique(other)) return false;
  // SMBIOS keeps the first three fields little-endian, and not every BMC turns them round.
  std::string swapped;
  for (const std::size_t byte : {3U, 2U, 1U, 0U, 5U, 4U, 7U, 6U})
    swapped += other.substr(byte * 2, 2);
  return node == other || node == swapped + other.substr(swapped.size());
}

Bmc::Bmc(kube::Client& client, kube::Dial dial, const std::string& secretNamespace,
         decide::LookUpBmc wanted, OnAnswer onFound)
    : client_(client),
      dial_(std::move(dial)),
      wanted_(std::move(wanted)),
      onAnswer_(std::move(onFound)),
      call_(client.send(kube::get(kSecret, {wanted_.secretName, secretNamespace}),
                        [this](const kube::Reply& secret) { connect(secret); })) {}

void Bmc::connect(const kube::Reply& secret) {
  if (!isUnique(hexDigits(wanted_.systemUuid)))
    return answer(Answer::Never, "the Node has no systemUUID of its own by which to know it");
  if (!secret) return answer(Answer::NotNow, secret.error().message);
  const auto value = [&](std::string_view key) {
    return io::decodeBase64((*secret)["data"][key].text());
  };
  // A Secret made from files has their line endings, which no BMC's password does.
  credential_ = {.user = std::string(trim(value("username"))), .password = value("password")};
  credential_.password.erase(credential_.password.find_last_not_of("\r\n") + 1);
  if (credential_.user.empty() || credential_.password.empty()) {
    return answer(Answer::NotNow,
                  fmt::format("Secret {} needs username and password", wanted_.secretName));
  }
  transport_ = dial_(
      {.endpoint = {.server = wanted_.address, .caPem = value("ca.crt"), .title = wanted_.address},
       .maxResponseMebibytes = 4});
  get("/redfish/v1/Systems", [this](JsonView collection) {
    for (const JsonView member : collection["Members"].items()) {
      if (systems_.size() < kMaxSystems) systems_.push_back(member["@odata.id"].string());
    }
    readNextSystem();
  });
}

void Bmc::get(const std::string& path, std::function<void(JsonView)> then) {
  if (!isOwnPath(path)) return answer(Answer::Never, "its BMC gave a link that leads elsewhere");
  call_ = transport_->send({.path = path}, credential_,
                           [this, then = std::move(then)](const Result<kube::Response>& response) {
                             if (!response) return answer(Answer::NotNow, response.error().message);
                             if (response->status != 200)
                               return answer(Answer::NotNow, refusalIn(*response));
                             const auto document = JsonDocument::parse(response->body);
                             document ? then(document->root())
                                      : answer(Answer::NotNow, "its answer is not JSON");
                           });
}

void Bmc::readNextSystem() {
  if (systems_.empty()) {
    return answer(Answer::Never, fmt::format("{} manages no system with the Node's UUID, {}",
                                             wanted_.address, wanted_.systemUuid));
  }
  const std::string path = std::move(systems_.front());
  systems_.pop_front();
  get(path, [this](JsonView system) {
    isSameMachine(wanted_.systemUuid, system["UUID"].text()) ? takeSystem(system)
                                                             : readNextSystem();
  });
}

void Bmc::takeSystem(JsonView system) {
  const JsonView action = system["Actions"]["#ComputerSystem.Reset"];
  resetPath_ = action["target"].text();
  isOff_ = system["PowerState"].text() == "Off";
  if (!isOwnPath(resetPath_)) return answer(Answer::Never, "its BMC offers no reset action");
  const JsonView listed = action["ResetType@Redfish.AllowableValues"];
  const JsonView elsewhere = action["@Redfish.ActionInfo"];
  if (listed.exists() || !elsewhere.exists()) return chooseResetType(listed.items());
  get(elsewhere.string(), [this](JsonView info) {
    for (const JsonView parameter : info["Parameters"].items()) {
      if (parameter["Name"].text() == "ResetType")
        return chooseResetType(parameter["AllowableValues"].items());
    }
    chooseResetType({});
  });
}

// ForceRestart leaves the power on, so it mends less, but it is all that some BMCs have.
void Bmc::chooseResetType(const std::vector<JsonView>& allowed) {
  for (const char* type :
       isOff_ ? std::array{"On", "ForceOn"} : std::array{"PowerCycle", "ForceRestart"}) {
    if (!allowed.empty() && findBy(allowed, &JsonView::text, type) == nullptr) continue;
    resetType_ = type;
    return answer(Answer::Yes);
  }
  answer(Answer::Never, "its BMC offers neither PowerCycle nor ForceRestart");
}

void Bmc::cyclePower(OnAnswer onSent) {
  onAnswer_ = std::move(onSent);
  call_ = transport_->send(
      {.method = "POST", .path = resetPath_, .body = dump({{"ResetType", resetType_}})},
      credential_, [this](const Result<kube::Response>& response) {
        // With no answer it may have been obeyed, and only a new boot id can tell.
        if (!response) return answer(Answer::NotNow, response.error().message);
        response->status / 100 == 2 ? answer(Answer::Yes)
                                    : answer(Answer::Never, refusalIn(*response));
      });
}

void Bmc::answer(Answer answer, std::string_view message) {
  onAnswer_({answer, client_.loop().now(), shorten(printable(message), 300)});
}

}  // namespace farrier::controller
