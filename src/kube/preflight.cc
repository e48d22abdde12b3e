#include "kube/preflight.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "io/log.h"

namespace farrier::kube {
namespace {

Result<> checkServed(Connection& connection, const Resource& resource) {
  const auto reply = connection.call({.path = fmt::format("/apis/{}", resource.apiVersion)});
  if (!reply && reply.error().status != 404) return fail("{}", reply.error().message);
  const JsonDocument served = reply.value_or(JsonDocument());
  const auto isIt = [&](JsonView entry) { return entry["name"].text() == resource.plural; };
  if (std::ranges::any_of(served["resources"].items(), isIt)) return {};
  return fail("{}", missingCrdMessage(resource.fullName()));
}

Result<bool> isAllowed(Connection& connection, const Need& need, const std::string& verb) {
  constexpr Resource kReview{"authorization.k8s.io/v1", "SelfSubjectAccessReview",
                             "selfsubjectaccessreviews"};
  const Json attributes{{"group", need.resource.group()},
                        {"resource", need.resource.plural},
                        {"subresource", need.subresource},
                        {"namespace", need.ns},
                        {"name", need.name},
                        {"verb", verb}};
  const auto reply =
      connection.call(create(kReview, {}, {{"spec", {{"resourceAttributes", attributes}}}}));
  if (!reply) return fail("{}", reply.error().message);
  return (*reply)["status"]["allowed"].isTrue();
}

std::string describe(const Need& need, const std::vector<std::string>& verbs) {
  return fmt::format("{} {}{}{}", join(verbs, "/"), need.resource.fullName(),
                     need.subresource.empty() ? "" : "/" + need.subresource,
                     need.ns.empty() ? "" : " in namespace " + need.ns);
}

}  // namespace

Result<> checkAccess(Connection& connection, const std::vector<Need>& needs) {
  std::vector<std::string> missing;
  for (const Need& need : needs) {
    if (need.resource.apiVersion == kApiVersion && need.subresource.empty()) {
      if (auto served = checkServed(connection, need.resource); !served) return served;
    }
    std::vector<std::string> denied;
    for (const std::string& verb : need.verbs) {
      const auto allowed = isAllowed(connection, need, verb);
      if (!allowed) return std::unexpected(allowed.error());
      if (!*allowed) denied.push_back(verb);
    }
    if (!denied.empty()) missing.push_back(describe(need, denied));
  }
  if (missing.empty()) return {};
  return fail("missing permission to {}. The Helm chart's roles grant what is needed",
              join(missing));
}

bool awaitAccess(io::SystemLoop& loop, Connection& connection, const std::vector<Need>& needs) {
  log::Complaints complaints(loop);
  const Duration deadline = loop.monotonic() + 15s;
  for (auto access = checkAccess(connection, needs); !access;
       access = checkAccess(connection, needs)) {
    complaints.add(access.error().message);
    if (loop.monotonic() >= deadline) return false;
    bool waited = false;
    const io::Handle pause = loop.after(1s, [&] { waited = true; });
    loop.runUntil([&] { return waited; });
  }
  return true;
}

}  // namespace farrier::kube
