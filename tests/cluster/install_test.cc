#include <nlohmann/json.hpp>
#include <set>

#include "agent/daemon.h"
#include "cluster/cluster.h"
#include "controller/daemon.h"
#include "model/fleet_policy.h"

namespace farrier::testing {
namespace {

using Install = Cluster;

TEST_F(Install, EachAccountMayDoExactlyWhatItsProgramNeeds) {
  const auto granted = [&](const std::string& account) {
    std::set<std::string> rights;
    const auto roles = json(kubectl({"get", "clusterroles,roles", "-A", "-l",
                                     "app.kubernetes.io/name=" + account, "-o", "json"})
                                .output);
    for (const JsonView role : roles["items"].items()) {
      for (const JsonView rule : role["rules"].items()) {
        for (const JsonView resource : rule["resources"].items()) {
          for (const JsonView verb : rule["verbs"].items()) {
            rights.insert(fmt::format("{} {} in {}", verb.text(), resource.text(),
                                      role["metadata"]["namespace"].text()));
          }
        }
      }
    }
    return rights;
  };
  const auto needed = [](const std::vector<kube::Need>& needs) {
    std::set<std::string> rights;
    for (const kube::Need& need : needs) {
      for (const auto& verb : need.verbs) {
        rights.insert(fmt::format("{} {}{}{} in {}", verb, need.resource.plural,
                                  need.subresource.empty() ? "" : "/", need.subresource, need.ns));
      }
    }
    return rights;
  };
  EXPECT_EQ(granted("farrier-agent"), needed(agent::needs()));
  EXPECT_EQ(granted("farrier-controller"), needed(controller::needs("farrier-system", true)));
  EXPECT_THAT(granted("farrier-agent"), Not(Contains("patch nodes in ")));
}

TEST_F(Install, TheWorkloadsTolerateTheTaintAndTheirProgramsTakeTheirArguments) {
  const auto workloads =
      json(kubectl({"get", "daemonsets,deployments", "-n", "farrier-system", "-o", "json"}).output);
  ASSERT_THAT(workloads["items"].items(), SizeIs(2));
  for (const JsonView workload : workloads["items"].items()) {
    const JsonView pod = workload["spec"]["template"];
    EXPECT_EQ(pod["metadata"]["labels"][kPartOfLabel].text(), "farrier");
    const JsonView toleration = pod["spec"]["tolerations"].items().at(0);
    EXPECT_EQ(toleration["operator"].text(), "Exists");
    EXPECT_THAT(toleration["key"].text(), ::testing::AnyOf("", kTaintKey));

    const JsonView container = pod["spec"]["containers"].items().at(0);
    const auto help = run({program(container["command"].items().at(0).text()), "--help"}).output;
    for (const JsonView argument : container["args"].items())
      EXPECT_THAT(help, HasSubstr(split(argument.text(), '=').front()));
  }
  const auto rules = kubectl({"get", "configmap", "farrier-rules", "-n", "farrier-system", "-o",
                              "jsonpath={.data.rules\\.yaml}"});
  EXPECT_TRUE(host::loadRules({dir.write("rules.yaml", rules.output)}));
}

TEST_F(Install, TheExamplesApplyAndAreValid) {
  for (const io::Path& file : must(io::listFolder(FARRIER_SOURCE "/examples"))) {
    const std::string text = io::readValue(file);
    if (!text.contains(kApiVersion)) continue;
    apply(text);
    EXPECT_EQ(farrier({"validate", file}).code, 0) << file;
  }
  const auto policies = must(api.list<FleetPolicy>());
  EXPECT_THAT(policies, SizeIs(11));
  for (const FleetPolicy& policy : policies) EXPECT_THAT(policy.problems, IsEmpty());
}

TEST_F(Install, TheDashboardIsOnLoopbackAndGrafanasAreInAConfigMap) {
  EXPECT_THAT(
      kubectl({"get", "deployment", "farrier-controller", "-n", "farrier-system", "-o", "yaml"})
          .output,
      HasSubstr("--dashboard=127.0.0.1:8081"));
  const auto maps =
      json(kubectl({"get", "configmaps", "-A", "-l", "grafana_dashboard=1", "-o", "json"}).output);
  const auto files = maps["items"].items().at(0)["data"].members();
  EXPECT_THAT(files, SizeIs(3));
  for (const auto& [name, text] : files) EXPECT_TRUE(json(text.text())["panels"].isList()) << name;
}

using Connection = Cluster;

TEST_F(Connection, WorksThroughAnExecPluginAndAServerName) {
  const auto known = must(kube::loadConfig({.kubeconfig = kubeconfig("controller")}, {}));
  const auto credential = dir.write(
      "credential.json",
      fmt::format(R"({{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
    "status": {{"token": "{}"}}}})",
                  known.identity.credential.token));
  const auto statusAs = [&](std::string_view serverName) {
    return farrier({"status", "--kubeconfig",
                    dir.write("config", fmt::format(R"(
clusters: [{{name: c, cluster: {{server: "{}", certificate-authority: "{}", tls-server-name: {}}}}}]
users: [{{name: u, user: {{exec: {{apiVersion: client.authentication.k8s.io/v1, command: cat, args: ["{}"]}}}}}}]
contexts: [{{name: x, context: {{cluster: c, user: u}}}}]
current-context: x)",
                                                    known.endpoint.server, known.endpoint.caFile,
                                                    serverName, credential))});
  };
  const auto withFewRights = statusAs("kubernetes.default.svc");
  EXPECT_EQ(withFewRights.code, 0);
  EXPECT_THAT(withFewRights.errors, HasSubstr("breaker would not show: missing permission"));
  EXPECT_THAT(statusAs("another.invalid").errors, HasSubstr("certificate subject name"));
}

TEST_F(Connection, RefusesAServerThatItsAuthorityDidNotSign) {
  const io::Path otherCertificate = io::Path(kubeconfig("admin")).replace_filename("admin.crt");
  EXPECT_THAT(farrier({"status", "--certificate-authority", otherCertificate}).errors,
              HasSubstr("SSL certificate problem"));
}

TEST_F(Connection, ListsPastOnePage) {
  for (int i = 0; i < 520; ++i)
    must(api.call(
        kube::create(GpuNode::kResource, {.name = std::to_string(i)}, toJson(GpuNodeSpec{}))));
  EXPECT_THAT(must(api.list<GpuNode>()), SizeIs(520));
}

}  // namespace
}  // namespace farrier::testing
