#include "decide/checks/burn_flags.h"

#include <fmt/format.h>

namespace farrier::decide {

std::vector<std::string> burnFlagsFor(const StartTestPod& start) {
  const GpuTestSpec& spec = start.test.spec;
  std::vector<std::string> all;
  const auto add = [&](std::string_view name, const auto& value) {
    all.push_back(fmt::format("--{}={}", name, value));
  };
  add("recipe", spec.recipe);
  if (spec.iterations) add("iterations", *spec.iterations);
  if (spec.stopOnFailure)
    all.emplace_back(*spec.stopOnFailure ? "--stop-on-failure" : "--keep-going");
  // The timeout is a little short, so that a pod that runs out of time can still report its
  // progress.
  const auto each = spec.timeout() / spec.iterations.value_or(1);
  if (each > 2min && spec.recipeYaml.empty()) add("timeout-seconds", (each - 20s).count());
  if (!spec.recipeYaml.empty()) add("recipe-yaml", spec.recipeYaml);
  if (spec.usesTool()) add("framework", spec.framework);
  if (spec.minBandwidth) add("min-bandwidth", *spec.minBandwidth);
  for (const std::string& argument : spec.arguments) {
    if (!argument.empty()) add("arg", argument);
  }
  for (const std::string& rail : spec.rails) add("rail", rail);
  if (!spec.peerAddress.empty()) add("peer", spec.peerAddress);
  if (spec.seat && spec.isCollective()) {
    add("members", spec.seat->members);
    add("member", spec.seat->member);
    add("meeting", spec.seat->meeting);
  }
  for (const std::string& address : spec.gpus) add("gpu", address);
  if (start.shared) all.emplace_back("--shared");
  for (const std::string& code : start.ignoredFaults) add("ignore-fault", code);
  return all;
}

}  // namespace farrier::decide
