#include "slurm/policy_file.h"

#include "base/text.h"
#include "io/fault_codes.h"
#include "io/yaml.h"

namespace farrier::slurm {
namespace {

void limitToSlurm(FleetPolicy& policy) {
  const auto turnOff = [&](auto& setting, std::string_view field) {
    if (std::exchange(setting, {}))
      policy.warnings.push_back(fmt::format("spec.{} needs Kubernetes, and is ignored", field));
  };
  RemediationPolicy& rules = policy.remediation;
  turnOff(rules.redfish, "remediation.redfish");
  turnOff(rules.replace, "remediation.replace");
  turnOff(rules.deadAfter, "remediation.deadNodes");
  turnOff(rules.mappingsFrom, "remediation.mappingsFrom");
  turnOff(policy.power.enable, "power");
  turnOff(policy.idleChecks.fabric.enable, "idleChecks.fabric");
  if (policy.intake.enable) turnOff(policy.intake.fabric.enable, "intake.fabric");
  // A mapping needs a Node's condition, and no tool sets one here.
  rules.mappings.clear();
}

}  // namespace

Result<Policies> parsePolicies(std::string_view text) {
  const auto manifests = io::parseManifests(text);
  if (!manifests) return std::unexpected(manifests.error());
  Policies policies;
  for (const io::Manifest& manifest : *manifests) {
    const std::string_view kind = manifest.json["kind"].text();
    if (kind != FleetPolicy::kResource.kind)
      return fail("line {}: the kind is \"{}\", and only FleetPolicy is allowed",
                  manifest.lineOf("kind"), shorten(kind, 80));
    auto policy = fromJson<FleetPolicy>(manifest.json.root());
    const std::string name = policy.meta.name;
    for (const std::string& field : policy.unknownFields)
      policy.problems.push_back(field + ": there is no such field");
    if (!isObjectName(name) || policies.contains(name))
      policy.problems.emplace_back("metadata.name: it must be a valid name, and no other policy's");
    if (!policy.problems.empty())
      return fail("policy {}: {}", shorten(name, 80), shorten(join(policy.problems, "; "), 600));
    limitToSlurm(policy);
    for (const FaultOverride& fault : policy.faults) {
      if (auto warning = io::warningAboutCode(fault.code); !warning.empty())
        policy.warnings.push_back(std::move(warning));
    }
    policies[name] = std::move(policy);
  }
  if (policies.empty()) return fail("it has no FleetPolicy");
  return policies;
}

}  // namespace farrier::slurm
