#include "cli/doctor/survey.h"

#include <re2/re2.h>

#include "agent/daemon.h"
#include "base/text.h"
#include "cli/lease.h"
#include "cli/policy/schema.h"
#include "controller/daemon.h"
#include "decide/daemons.h"
#include "kube/leader_election.h"

namespace farrier::cli {
namespace {

constexpr Resource kCrd{"apiextensions.k8s.io/v1", "CustomResourceDefinition",
                        "customresourcedefinitions"};
constexpr Resource kNamespace{"v1", "Namespace", "namespaces"};

/// Shortens the API server's Forbidden message, which says the same thing three times.
std::string briefly(const std::string& message) {
  static const RE2 kRefusal(R"re(cannot (\w+) resource "([\w/]+)")re");
  std::string verb;
  std::string resource;
  return RE2::PartialMatch(message, kRefusal, &verb, &resource)
             ? fmt::format("you may not {} {}", verb, resource)
             : message;
}

/// Returns whether the read succeeded. A failure is added to `survey.unseen`, unless it is a 404.
template <class Outcome>
bool saw(const Outcome& outcome, std::string_view what, Survey& survey) {
  if (!outcome && outcome.error().status != 404)
    survey.unseen.emplace_back(what, briefly(outcome.error().message));
  return outcome.has_value();
}

template <class T>
std::optional<std::map<std::string, T>> mapOf(kube::Connection& cluster, std::string_view what,
                                              Survey& survey) {
  auto listed = cluster.list<T>();
  if (!saw(listed, what, survey)) return std::nullopt;
  std::map<std::string, T> objects;
  for (T& object : *listed) objects[object.meta.key()] = object;
  return objects;
}

void addSlices(kube::Connection& cluster, Survey& survey, std::map<std::string, SeenNode>& nodes) {
  // By node, driver and pool. While a driver replaces a pool's slices, only the newest count.
  using Pool = std::tuple<std::string, std::string, std::string>;
  std::map<Pool, std::map<std::int64_t, std::vector<std::string>>> pools;
  const auto file = [&](JsonView slice) {
    const JsonView spec = slice["spec"];
    pools[{spec["nodeName"].string(), spec["driver"].string(), spec["pool"]["name"].string()}]
         [spec["pool"]["generation"].integer().value_or(0)]
             .push_back(slice.source());
  };
  survey.sawSlices = true;
  for (const char* version :
       {"resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1"}) {
    const auto listed = cluster.forEach({{version, "ResourceSlice", "resourceslices"}}, file);
    if (!listed && listed.error().status == 404) continue;
    survey.sawSlices = saw(listed, "the GPUs that are offered by DRA", survey);
    break;
  }
  if (!survey.sawSlices) return;
  for (const auto& [pool, generations] : pools) {
    const auto node = nodes.find(std::get<0>(pool));
    if (node == nodes.end()) continue;
    for (const std::string& slice : generations.rbegin()->second)
      addSlice(JsonDocument::parse(slice).value_or(JsonDocument()).root(), node->second);
  }
}

void addReport(const NodeReportStatus& report, SeenNode& node) {
  node.nics = report.nics;
  if (report.gpus.empty()) return;
  const Gpu& first = report.gpus.front();
  node.hasGpus = true;
  node.vendor = first.vendor;
  if (node.model.empty()) node.model = first.model;
  if (node.driver.empty()) node.driver = first.driverVersion;
}

std::optional<Installation> findInstallation(kube::Connection& cluster, Survey& survey) {
  const auto served = cluster.call({.path = fmt::format("/apis/{}", kApiVersion)});
  if (!saw(served, "whether Farrier is installed", survey)) return std::nullopt;
  Installation farrier;
  const auto resources = (*served)["resources"].items();
  for (const JsonDocument& crd : builtInCrds()) {
    const auto isIt = [&](JsonView each) {
      return each["name"].text() == crd["spec"]["names"]["plural"].text();
    };
    if (std::ranges::none_of(resources, isIt))
      farrier.missingCrds.push_back(crd["metadata"]["name"].string());
  }
  farrier.reports = mapOf<NodeReport>(cluster, "whether the agents report", survey);
  farrier.policies = mapOf<FleetPolicy>(cluster, "the policies", survey);
  return farrier;
}

void surveyCrds(kube::Connection& cluster, Survey& survey, Installation& farrier) {
  for (const JsonDocument& crd : builtInCrds()) {
    const std::string name = crd["metadata"]["name"].string();
    if (contains(farrier.missingCrds, name)) continue;
    const auto installed = cluster.call(kube::get(kCrd, {name}));
    if (!saw(installed, "whether the CRDs are up to date", survey)) return;
    auto missing = controller::missingFrom(schemaIn(installed->root()), schemaIn(crd.root()));
    if (!missing.empty()) farrier.oldCrds[name] = std::move(missing);
  }
}

/// Finds a container argument that begins with `start`, and returns the rest of it.
std::optional<std::string> argumentOf(const kube::Reply& workload, std::string_view start) {
  const JsonDocument object = workload.value_or(JsonDocument());
  for (const JsonView container : object["spec"]["template"]["spec"]["containers"].items()) {
    for (const JsonView argument : container["args"].items()) {
      if (std::string_view rest = argument.text(); consume(rest, start)) return std::string(rest);
    }
  }
  return std::nullopt;
}

/// The needs of each account, for the features that the chart was installed with.
std::map<std::string, std::vector<kube::Need>> needsOfAccounts(const kube::Reply& deployment,
                                                               const std::string& ns) {
  const std::string flag = argumentOf(deployment, "--disable=").value_or("");
  const auto disabled = split(flag, ',');
  const auto features = controller::Features::without({disabled.begin(), disabled.end()});
  return {{"farrier-agent", agent::needs(features.remediation)},
          {"farrier-controller", controller::needs(ns, true, features)}};
}

void surveyModules(kube::Connection& cluster, Survey& survey) {
  constexpr Resource kModule{"kmm.sigs.x-k8s.io/v1beta1", "Module", "modules"};
  const Taint standIn{std::string(kAmdTaintKey), "farrier", "NoSchedule"};
  const auto listed = cluster.forEach({kModule}, [&](JsonView item) {
    const auto loads = item["spec"]["moduleLoader"]["container"]["modprobe"]["moduleName"].text();
    if (loads == "amdgpu" && !readPlacement(item).tolerates(standIn))
      survey.intolerantModules.push_back(fromJson<Meta>(item["metadata"]).key());
  });
  saw(listed, "whether AMD's driver stays loaded in a repair", survey);
}

void surveyFarrier(kube::Connection& cluster, Survey& survey, Installation& farrier) {
  surveyCrds(cluster, survey, farrier);
  const auto isUnderKmm = [](const SeenNode* node) { return decide::hasKmmDriver({.node = node}); };
  if (std::ranges::any_of(survey.gpuNodes(), isUnderKmm)) surveyModules(cluster, survey);
  farrier.gpuNodes = mapOf<GpuNode>(cluster, "which nodes need a person", survey);
  if (auto budgets = cluster.list<PowerBudget>(); saw(budgets, "the power budgets", survey))
    farrier.budgets = std::move(*budgets);
  if (auto fleet = cluster.list<FleetState>();
      saw(fleet, "a pause or a tripped breaker", survey) && !fleet->empty())
    farrier.fleet = fleet->front();
  const auto lease = cluster.call(kube::get(kube::kLease, {kControllerName, survey.ns}));
  if (saw(lease, "the controller's Lease", survey))
    farrier.leaseRenewedAt = parseTime((*lease)["spec"]["renewTime"].text());
  survey.daemonSets = mapOf<DaemonSet>(cluster, "whether a repair would succeed", survey);
  if (auto tests = cluster.list<GpuTest>(); saw(tests, "whether the test image works", survey))
    farrier.tests = std::move(*tests);
  const auto deployment = cluster.call(kube::get(kDeployment, {kControllerName, survey.ns}));
  farrier.testPods = {.image = argumentOf(deployment, "--test-image=").value_or(""),
                      .registry = argumentOf(deployment, "--test-image-registry=").value_or("")};
  farrier.drainsSoperator = argumentOf(deployment, "--soperator=").has_value();
  for (const auto& [account, needs] : needsOfAccounts(deployment, survey.ns)) {
    auto denied = kube::deniedAmong(cluster, needs, kube::ServiceAccount{survey.ns, account});
    if (!denied) {
      survey.unseen.emplace_back("the permissions of Farrier's service accounts",
                                 briefly(denied.error().message));
      return;
    }
    if (!denied->empty()) farrier.missingRights[account] = std::move(*denied);
  }
}

void surveyInstaller(kube::Connection& cluster, Survey& survey) {
  constexpr std::string_view kRbac = "rbac.authorization.k8s.io/v1";
  const std::vector<std::string> create{"create"};
  const auto denied = kube::deniedAmong(
      cluster, {{kCrd, create},
                {kNamespace, create},
                {{kRbac, "ClusterRole", "clusterroles"}, create},
                {{kRbac, "ClusterRoleBinding", "clusterrolebindings"}, create},
                {{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"}, create},
                {{"apps/v1", "DaemonSet", "daemonsets"}, create, "", survey.ns},
                {kDeployment, create, "", survey.ns}});
  if (!denied)
    survey.unseen.emplace_back("your permission to install Farrier", denied.error().message);
  survey.deniedToInstall = denied.value_or(std::vector<std::string>());
}

}  // namespace

std::vector<const SeenNode*> Survey::gpuNodes() const {
  auto found = nodes ? pointersTo(*nodes) : std::vector<const SeenNode*>();
  std::erase_if(found, [](const SeenNode* node) { return !node->hasGpus; });
  return found;
}

Result<Survey> surveyNodes(const Context& context) {
  kube::Connection& cluster = context.cluster;
  const auto version = cluster.call({.path = "/version"});
  if (!version && version.error().status != 403) return fail("{}", version.error().message);
  Survey survey{.now = context.loop.now(),
                .ns = farrierNamespace(context),
                .isNarrowed = !context.selector.empty()};
  if (saw(version, "the version of Kubernetes", survey))
    survey.version = (*version)["gitVersion"].text();
  survey.farrier = findInstallation(cluster, survey);

  std::map<std::string, SeenNode> nodes;
  const auto listed = cluster.forEach(
      {.resource = Node::kResource, .labelSelector = context.selector},
      [&](JsonView item) { nodes[item["metadata"]["name"].string()] = seeNode(item); });
  if (!listed && listed.error().status == 400) return fail("{}", listed.error().message);
  if (!saw(listed, "the Nodes and their GPUs", survey)) return survey;
  if (nodes.empty() && survey.isNarrowed)
    return fail("no Node has labels that match \"{}\"", context.selector);
  addSlices(cluster, survey, nodes);
  const auto* reports =
      survey.farrier && survey.farrier->reports ? &*survey.farrier->reports : nullptr;
  auto& all = survey.nodes.emplace();
  for (auto& [name, node] : nodes) {
    if (reports != nullptr && reports->contains(name)) addReport(reports->at(name).status, node);
    all.push_back(std::move(node));
  }
  return survey;
}

void surveyTheRest(const Context& context, Survey& survey) {
  kube::Connection& cluster = context.cluster;
  std::vector<SeenPod> pods;
  const auto listed =
      cluster.forEach({Pod::kResource, "status.phase!=Succeeded,status.phase!=Failed"},
                      [&](JsonView item) { pods.push_back(seePod(item)); });
  if (saw(listed, "idle GPUs and waiting jobs", survey)) survey.pods = std::move(pods);
  const auto home = cluster.call(kube::get(kNamespace, {survey.ns}));
  if (saw(home, "the Pod Security level of " + survey.ns, survey))
    survey.podSecurity = (*home)["metadata"]["labels"]["pod-security.kubernetes.io/enforce"].text();
  survey.farrier ? surveyFarrier(cluster, survey, *survey.farrier)
                 : surveyInstaller(cluster, survey);
}

}  // namespace farrier::cli
