#include "controller/test_pod.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/owner.h"
#include "decide/checks/burn_flags.h"
#include "kube/requests.h"

namespace farrier::controller {
namespace {

constexpr const char* kCopyFolder = "/farrier";
constexpr const char* kDriverFolder = "/farrier-driver";
/// The chart creates this PriorityClass. It has the lowest possible priority, and never preempts.
constexpr const char* kLowestPriority = "farrier-idle-check";

// The kubelet would replace $(NAME) with a variable, and takes $$ for a plain dollar.
std::string literal(std::string_view value) {
  std::string text;
  for (const char c : value) text.append(c == '$' ? 2 : 1, c);
  return text;
}

Json arguments(const decide::StartTestPod& start) {
  Json::array_t all{"run"};
  for (const std::string& flag : decide::burnFlagsFor(start)) all.emplace_back(literal(flag));
  all.insert(all.begin() + 2,
             {"-o", "json", "--one-stream", "--termination-log", "/dev/termination-log"});
  return all;
}

Json unprivileged() {
  return {{"allowPrivilegeEscalation", false}, {"capabilities", {{"drop", Json::array({"ALL"})}}}};
}

void addVariable(Json& container, std::string_view name, std::string_view value) {
  container["env"].push_back({{"name", name}, {"value", literal(value)}});
}

// A device plugin cannot give a pod one particular GPU, but a privileged pod can open them all. The
// variable makes NVIDIA's runtime, where that is in use, add the libraries. CDI ignores it.
void grantDirectGpuAccess(const std::vector<Gpu>& gpus, Json& container) {
  container["securityContext"] = {{"privileged", true}};
  if (findBy(gpus, &Gpu::vendor, "nvidia") != nullptr)
    addVariable(container, "NVIDIA_VISIBLE_DEVICES", "all");
}

Json container(const decide::StartTestPod& start, const std::string& image) {
  Json limits = Json::object();
  for (const auto& [resource, count] : start.gpus) {
    if (count > 0) limits[resource] = std::to_string(count);
  }
  for (const auto& [resource, count] : start.test.spec.extraResources)
    limits.emplace(resource, std::to_string(count));
  Json burn{{"name", "burn"},
            {"image", image},
            {"command", Json::array({"farrier-burn"})},
            {"args", arguments(start)},
            {"resources", {{"limits", limits}}},
            // This reports the dynamic loader's error if farrier-burn cannot start in the image.
            {"terminationMessagePolicy", "FallbackToLogsOnError"},
            {"securityContext", unprivileged()}};
  // RDMA pins more memory than a container may by default.
  if (start.test.spec.testsNetwork())
    burn["securityContext"]["capabilities"]["add"] = Json::array({"IPC_LOCK"});
  if (!start.direct.empty()) grantDirectGpuAccess(start.direct, burn);
  // With a variable such as LD_PRELOAD, a test could run code of its choosing with the privileges.
  for (const auto& [name, value] : start.test.spec.env) {
    if (start.direct.empty()) addVariable(burn, name, value);
  }
  return burn;
}

void addMemoryVolume(Json& spec, const char* name, const char* path) {
  spec["volumes"].push_back({{"name", name}, {"emptyDir", {{"medium", "Memory"}}}});
  spec["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
}

void copyProgramFrom(const std::string& ownImage, Json& spec) {
  addMemoryVolume(spec, "farrier", kCopyFolder);
  Json& burn = spec["containers"][0];
  burn["command"][0] = fmt::format("{}/farrier-burn", kCopyFolder);
  spec["initContainers"].push_back(
      {{"name", "copy"},
       {"image", ownImage},
       {"command", Json::array({"farrier-burn", "copy-to", kCopyFolder})},
       {"volumeMounts", Json::array({burn["volumeMounts"].back()})},
       {"terminationMessagePolicy", "FallbackToLogsOnError"},
       {"securityContext", unprivileged()}});
}

// This needs no container runtime's help, so it works under CDI, NRI and DRA alike.
void mountDriver(const std::string& hostFolder, Json& spec) {
  spec["volumes"].push_back(
      {{"name", "driver"}, {"hostPath", {{"path", hostFolder}, {"type", "Directory"}}}});
  const Json mount{{"name", "driver"}, {"mountPath", kDriverFolder}, {"readOnly", true}};
  spec["containers"][0]["volumeMounts"].push_back(mount);
  Json& copy = spec["initContainers"][0];
  copy["volumeMounts"].push_back(mount);
  copy["command"].push_back(fmt::format("--driver={}", kDriverFolder));
  // Under SELinux, only a privileged container may list a folder of the host.
  copy["securityContext"] = {{"privileged", true}};
}

// NVIDIA's images work on any driver of their major version, but require the driver of their own
// release. On an older driver, NVIDIA's runtime would use the image's libcuda, which not every GPU
// supports.
void useHostsDriver(Json& spec) {
  addVariable(spec["containers"][0], "NVIDIA_DISABLE_REQUIRE", "true");
  addMemoryVolume(spec, "no-compat", "/usr/local/cuda/compat");
}

void addClaim(const std::string& name, const std::string& claimTemplate, Json& spec) {
  spec["resourceClaims"].push_back({{"name", name}, {"resourceClaimTemplateName", claimTemplate}});
  spec["containers"][0]["resources"]["claims"].push_back({{"name", name}});
}

// The priority is below the cluster autoscaler's cutoff, so the pod never causes a node to be added
// or kept. Karpenter has no cutoff, but ignores a pod that is tied to a node by matchFields.
void makeExpendable(Json& pod) {
  pod["spec"]["priorityClassName"] = kLowestPriority;
  pod["spec"]["terminationGracePeriodSeconds"] = 1;
  pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true";
}

// The pod goes through the scheduler, because a pod that sets nodeName can race another for the
// GPUs.
Json affinityTo(const std::string& node) {
  const Json field{{"key", "metadata.name"}, {"operator", "In"}, {"values", Json::array({node})}};
  const Json terms = Json::array({{{"matchFields", Json::array({field})}}});
  return {{"nodeAffinity",
           {{"requiredDuringSchedulingIgnoredDuringExecution", {{"nodeSelectorTerms", terms}}}}}};
}

}  // namespace

std::string TestPodOptions::imageFor(const std::string& vendorImage) const {
  if (!image.empty()) return image;
  if (vendorImage.empty()) return ownImage;
  if (registry.empty()) return vendorImage;
  return registry.substr(0, registry.find_last_not_of('/') + 1) +
         vendorImage.substr(vendorImage.find('/'));
}

kube::Request createTestPod(const decide::StartTestPod& start, const std::string& ns,
                            const TestPodOptions& options) {
  const GpuTest& test = start.test;
  // The uid keeps it apart from the pod of an earlier test with the same name.
  const std::string name =
      derivedName("farrier-test-" + test.spec.nodeName, shortHash(test.meta.uid));
  Json pod;
  pod["metadata"]["ownerReferences"] = ownedBy(GpuTest::kResource, test.meta);
  pod["metadata"]["labels"][std::string(kTestLabel)] = test.meta.name;
  pod["metadata"]["labels"][std::string(kPartOfLabel)] = "farrier";
  pod["metadata"]["annotations"][std::string(kTestNodeAnnotation)] = test.spec.nodeName;
  // A privileged pod never runs an image that the GpuTest names. The CRD also forbids that, but it
  // must not be the only check.
  const bool ownChoice = !test.spec.image.empty() && start.direct.empty();
  const std::string image = ownChoice ? test.spec.image : options.imageFor(start.vendorImage);
  Json& spec = pod["spec"];
  spec = {{"restartPolicy", "Never"},
          {"automountServiceAccountToken", false},
          {"enableServiceLinks", false},
          {"terminationGracePeriodSeconds", 5},
          // The kubelet ends the pod even if the controller is down.
          {"activeDeadlineSeconds",
           std::chrono::duration_cast<std::chrono::seconds>(test.spec.timeout() + kLongestPull)
               .count()},
          // A node under repair may also be cordoned, or tainted by others.
          {"tolerations", Json::array({{{"operator", "Exists"}}})},
          {"affinity", affinityTo(test.spec.nodeName)},
          {"containers", Json::array({container(start, image)})}};
  const std::string& ownImage = options.ownImage.empty() ? options.image : options.ownImage;
  // NCCL needs more than the 64 MiB that a container gets.
  if (test.spec.usesTool() || test.spec.isCollective()) addMemoryVolume(spec, "shm", "/dev/shm");
  if (image != ownImage) copyProgramFrom(ownImage, spec);
  if (image != ownImage && !start.driverFolder.empty()) mountDriver(start.driverFolder, spec);
  if (!ownChoice && options.image.empty() && start.vendorImage.contains("/nvidia/"))
    useHostsDriver(spec);
  if (const auto& runtime =
          options.runtimeClass.empty() ? start.runtimeClass : options.runtimeClass;
      !runtime.empty())
    spec["runtimeClassName"] = runtime;
  // The chart has a template for each vendor, which claims all of a node's GPUs.
  for (const std::string& vendor : start.claimedVendors)
    addClaim(vendor, "farrier-test-" + vendor, spec);
  for (int number = 0; const std::string& claimTemplate : test.spec.resourceClaimTemplates)
    addClaim(fmt::format("extra-{}", number++), claimTemplate, spec);
  for (const std::string& secret : options.imagePullSecrets)
    spec["imagePullSecrets"].push_back({{"name", secret}});
  if (const auto& purpose = test.spec.purpose)
    pod["metadata"]["labels"][std::string(kPurposeLabel)] = nameOf(*purpose);
  if (!test.spec.networks.empty())
    pod["metadata"]["annotations"]["k8s.v1.cni.cncf.io/networks"] = test.spec.networks;
  if (test.spec.givesWay()) makeExpendable(pod);
  return kube::create(Pod::kResource, {.name = name, .ns = ns}, std::move(pod));
}

}  // namespace farrier::controller
