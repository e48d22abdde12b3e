#include "controller/test_pod.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

Json arguments(const GpuTestSpec& spec) {
  Json all = Json::array(
      {"run", "--recipe", spec.recipe, "-o", "json", "--termination-log", "/dev/termination-log"});
  if (spec.iterations > 1) all.push_back(fmt::format("--iterations={}", spec.iterations));
  if (spec.keepGoing) all.push_back("--keep-going");
  for (const std::string& address : spec.gpus) all.push_back("--gpu=" + address);
  return all;
}

// No device plugin will give a pod a particular GPU. A privileged one can open them all, and
// NVIDIA's runtime adds its libraries for those that the variable names.
void handOver(const std::vector<Gpu>& gpus, Json& container) {
  container["securityContext"] = {{"privileged", true}};
  std::vector<std::string> nvidia;
  for (const Gpu& gpu : gpus) {
    if (gpu.vendor == "nvidia") nvidia.push_back(gpu.uuid);
  }
  if (nvidia.empty()) return;
  container["env"] = Json::array({{{"name", "NVIDIA_VISIBLE_DEVICES"},
                                   {"value", contains(nvidia, "") ? "all" : join(nvidia, ",")}}});
}

Json container(const decide::StartTestPod& start, const std::string& image) {
  Json limits = Json::object();
  for (const auto& [resource, count] : start.gpus) {
    if (count > 0) limits[resource] = std::to_string(count);
  }
  Json burn{
      {"name", "burn"},
      {"image", image},
      {"command", Json::array({"farrier-burn"})},
      {"args", arguments(start.test.spec)},
      {"resources", {{"limits", limits}}},
      {"securityContext",
       {{"allowPrivilegeEscalation", false}, {"capabilities", {{"drop", Json::array({"ALL"})}}}}}};
  if (!start.direct.empty()) handOver(start.direct, burn);
  return burn;
}

// Through the scheduler, since a pod that names its node can race another for the GPUs.
Json affinityTo(const std::string& node) {
  const Json field{{"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({node})}};
  const Json terms = Json::array({{{"matchFields", Json::array({field})}}});
  return {{"nodeAffinity",
           {{"requiredDuringSchedulingIgnoredDuringExecution", {{"nodeSelectorTerms", terms}}}}}};
}

}  // namespace

kube::Request createTestPod(const decide::StartTestPod& start, const TestPodOptions& options) {
  const GpuTest& test = start.test;
  // The uid keeps it apart from the pod of an earlier test with the same name.
  const std::string name =
      derivedName("farrier-test-" + test.spec.nodeName, shortHash(test.meta.uid));
  const Json owner{{"apiVersion", kApiVersion},
                   {"kind", GpuTest::kResource.kind},
                   {"name", test.meta.name},
                   {"uid", test.meta.uid},
                   {"controller", true}};
  Json pod;
  pod["metadata"]["ownerReferences"] = Json::array({owner});
  pod["metadata"]["labels"][std::string(kTestLabel)] = test.meta.name;
  pod["metadata"]["labels"][std::string(kPartOfLabel)] = "farrier";
  pod["metadata"]["annotations"][std::string(kTestNodeAnnotation)] = test.spec.nodeName;
  pod["spec"] = {{"restartPolicy", "Never"},
                 {"automountServiceAccountToken", false},
                 {"enableServiceLinks", false},
                 {"terminationGracePeriodSeconds", 5},
                 // The kubelet ends it even if the controller is away.
                 {"activeDeadlineSeconds", test.spec.timeoutSeconds},
                 // A node under repair may also be cordoned, or tainted by others.
                 {"tolerations", Json::array({{{"operator", "Exists"}}})},
                 {"affinity", affinityTo(test.spec.nodeName)},
                 {"containers", Json::array({container(start, options.image)})}};
  return kube::create(Pod::kResource, {.name = name, .ns = options.ns}, std::move(pod));
}

}  // namespace farrier::controller
