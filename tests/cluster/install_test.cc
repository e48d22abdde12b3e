#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "agent/daemon.h"
#include "base/text.h"
#include "cluster/cluster.h"
#include "controller/daemon.h"
#include "io/yaml.h"
#include "model/fleet_policy.h"

namespace farrier::testing {
namespace {

using Install = Cluster;

io::Exit render(const std::string& values) {
  return run({"helm", "template", "farrier", "deploy/chart", "--namespace", "farrier-system",
              "--set", values});
}

std::set<std::string> rightsOf(const std::string& account, const std::string& rendered) {
  std::set<std::string> rights;
  for (const io::Manifest& manifest : must(io::parseManifests(rendered))) {
    const JsonView metadata = manifest.json["metadata"];
    if (metadata["labels"]["app.kubernetes.io/name"].text() != account) continue;
    for (const JsonView rule : manifest.json["rules"].items()) {
      for (const JsonView resource : rule["resources"].items()) {
        for (const JsonView verb : rule["verbs"].items())
          rights.insert(fmt::format("{} {} in {}", verb.text(), resource.text(),
                                    metadata["namespace"].text()));
      }
    }
  }
  return rights;
}

std::set<std::string> rightsFor(const std::vector<kube::Need>& needs) {
  std::set<std::string> rights;
  for (const kube::Need& need : needs) {
    for (const auto& verb : need.verbs) {
      rights.insert(fmt::format("{} {}{}{} in {}", verb, need.resource.plural,
                                need.subresource.empty() ? "" : "/", need.subresource, need.ns));
    }
  }
  return rights;
}

constexpr const char* kOnlyWatching =
    "remediation.enabled=false,intake.enabled=false,idleChecks.enabled=false,power.enabled=false,"
    "podUsage.enabled=false";

TEST(Chart, GrantsExactlyWhatTheProgramsNeedForEachSetOfFeatures) {
  const auto& names = controller::Features::kNames;
  for (unsigned set = 0; set < 1U << names.size(); ++set) {
    std::vector<std::string> disabled;
    std::string values = "podUsage.enabled=true";
    for (unsigned bit = 0; bit < names.size(); ++bit) {
      if ((set >> bit) % 2 == 1)
        values += fmt::format(",{}.enabled=false", disabled.emplace_back(names.at(bit)));
    }
    SCOPED_TRACE(values);
    const auto features = controller::Features::without(disabled);
    const std::string rendered = render(values).output;
    EXPECT_EQ(rightsOf("farrier-agent", rendered), rightsFor(agent::needs(features.remediation)));
    EXPECT_EQ(rightsOf("farrier-controller", rendered),
              rightsFor(controller::needs("farrier-system", true, features)));
    EXPECT_EQ(rendered.contains("--disable=" + join(disabled, ",")), !disabled.empty());
    EXPECT_EQ(rendered.contains("--reboot-command"), features.remediation);
    EXPECT_EQ(rendered.contains("/host/sys, readOnly: true"), !features.power);
  }
  const std::string watching = render(kOnlyWatching).output;
  EXPECT_THAT(rightsOf("farrier-controller", watching), Not(Contains("patch nodes in ")));
  EXPECT_THAT(watching, Not(HasSubstr("hostPID")));
}

TEST(Chart, LetsTheControllerDeleteOthersPodsOnlyIfAsked) {
  const auto rights = [](const std::string& values) {
    return rightsOf("farrier-controller", render(values).output);
  };
  EXPECT_THAT(rights("podUsage.enabled=true"), Not(Contains("delete pods in ")));
  EXPECT_THAT(rights("overrideDisruptionBudgets.enabled=true"),
              AllOf(Contains("delete pods in "), Contains("patch pods/status in ")));
}

TEST(Chart, RefusesAMisspeltOrMistypedValue) {
  EXPECT_THAT(render("remediaton.enabled=false").errors, HasSubstr("remediaton"));
  EXPECT_THAT(render("remediation.enabled=no").errors, HasSubstr("/remediation/enabled"));
  EXPECT_THAT(render("controller.replicas=two").errors, HasSubstr("/controller/replicas"));
  for (const std::string value :
       {"networkPolicy.from[0].namespaceSelecter.matchLabels.a=b", "networkPolicy.egress[0].too=x",
        "networkPolicy.from[0].podSelector.matchLabel.a=b", "agent.rules[0].xidd=3",
        "agent.sensors[0].cod=x", "controller.tolerations[0].kee=x",
        "controller.workflowNamespaces[0]=Bad_NS", "dashboard.listen=:8080",
        "dashboard.listen=:99999", "remediation=null"})
    EXPECT_THAT(render(value).errors, HasSubstr("specifications of the schema")) << value;
  EXPECT_EQ(render("agent.rules[0].XID=63,agent.sensors[0].risesBy=5").errors, "");
}

TEST(Chart, AddsWhatGkeAndOpenShiftNeedOnlyThere) {
  const auto on = [](const std::string& flag) {
    return run({"helm", "template", "deploy/chart", flag}).output;
  };
  EXPECT_THAT(on("--kube-version=v1.33.2"),
              AllOf(Not(HasSubstr("ResourceQuota")), Not(HasSubstr("openshift"))));
  EXPECT_THAT(on("--kube-version=v1.33.2-gke.1240000"), HasSubstr("kind: ResourceQuota"));
  EXPECT_THAT(on("--api-versions=security.openshift.io/v1"), HasSubstr("name: farrier-agent-scc"));
}

TEST(Chart, PassesTheUsualValuesToBothProgramsAndKeepsItsOwnLabels) {
  for (const std::string program : {"agent", "controller"}) {
    std::vector<std::string> values;
    for (const char* value :
         {"affinity.podAntiAffinity.a=mark1", "tolerations[0].key=mark2", "priorityClassName=mark3",
          "podLabels.a=mark4", "podAnnotations.a=mark5", "extraEnv[0].name=mark6",
          "extraVolumes[0].name=mark7", "extraVolumeMounts[0].name=mark8",
          R"(podLabels.app\.kubernetes\.io/name=mark9)"})
      values.push_back(fmt::format("{}.{}", program, value));
    const io::Exit rendered = render(join(values, ","));
    for (int number = 1; number <= 9; ++number)
      EXPECT_EQ(rendered.output.contains(fmt::format("mark{}", number)), number < 9)
          << program << number << rendered.errors;
  }
}

TEST(Chart, TakesANumberForATagOnlyWhereNoDigitCanBeLost) {
  const TempDir dir;
  const auto withTag = [&](const std::string& tag) {
    return run({"helm", "template", "deploy/chart", "--values",
                dir.write("values.yaml", "image: {tag: " + tag + "}")});
  };
  EXPECT_THAT(withTag("20261229").output, HasSubstr("\"farrier:20261229\""));
  EXPECT_THAT(withTag("1.10").errors, HasSubstr("/image/tag"));
}

// Piped into kubectl, a hook would uninstall what had just been applied.
TEST(Chart, RendersTheSameEachTimeAndWithNoHook) {
  const std::string values = "monitoring.enabled=true,monitoring.serviceMonitor=true";
  EXPECT_EQ(render(values).output, render(values).output);
  EXPECT_THAT(render(values).output,
              AllOf(HasSubstr("kind: ServiceMonitor"), Not(HasSubstr("PodMonitor")),
                    Not(HasSubstr("helm.sh/hook"))));
}

// A GitOps tool calls it drift if the server drops or changes anything that was rendered.
TEST_F(Install, TheServerStoresAllThatTheChartRendersAsItIs) {
  const auto file = dir.write("rendered.yaml", render("podUsage.enabled=true").output);
  const io::Exit found = kubectl({"get", "-f", file, "-o", "json"});
  ASSERT_EQ(found.code, 0) << found.errors;
  const auto stored = json(found.output);
  const auto rendered = must(io::parseManifests(io::readValue(file)));
  ASSERT_THAT(stored["items"].items(), SizeIs(rendered.size()));
  for (std::size_t i = 0; i < rendered.size(); ++i) {
    for (const Json& change : Json::diff(Json::parse(rendered[i].json.root().source()),
                                         Json::parse(stored["items"].items()[i].source())))
      EXPECT_EQ(change["op"], "add") << rendered[i].json["kind"].text() << ": " << change;
  }
}

TEST_F(Install, WithEveryFeatureOffItRunsWithoutTheirRightsAndTouchesNoNode) {
  const auto upgrade = [](const std::string& values) {
    return run({"helm", "upgrade", "farrier", "deploy/chart", "--namespace", "farrier-system",
                "--force-conflicts", "--kubeconfig", kubeconfig("admin"), "--set", values});
  };
  const io::Handle restore([&] {
    upgrade("podUsage.enabled=true");
    testbed("await-admission");
  });
  ASSERT_EQ(upgrade(kOnlyWatching).code, 0);
  applyPolicy("Auto");
  io::Child& controller = startController({"--disable=remediation,intake,idleChecks,power"});
  // It would lift the cordon with which the test bed probes the admission policies.
  const io::Handle stopFirst([&] { controller.stop(SIGTERM); });
  must(machine().build(sim::kVendors[0], 1));
  start("farrier-agent", {"--kubeconfig", kubeconfig("agent"), "--node-name", kNode, "--host-root",
                          machine().root()});
  must(api.call(kube::create(Node::kResource, {kNode}, Json::object())));
  const std::string version = get<Node>().meta.resourceVersion;
  awaitReason("No faults");
  inject("gpu-error");
  awaitReason("Xid79");
  EXPECT_EQ(get<Node>().meta.resourceVersion, version);
  EXPECT_THAT(kubectl({"get", "fleetpolicy", "test", "-o", "yaml"}).output,
              HasSubstr("remediation.enabled=false"));
  EXPECT_THAT(io::readValue(dir.path / "farrier-controller.log"), Not(HasSubstr("permission")));
  EXPECT_THAT(farrier({"doctor"}).output, Not(HasSubstr("may not")));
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

TEST_F(Install, OnlyFarrierLiftsACordonThatStandsInAndTheDriverManagerLeavesAPersons) {
  const auto uncordon = [](const std::string& who) {
    return kubectl({"uncordon", kNode, "--as", who, "--as-group", "system:masters"});
  };
  const auto annotate = [](const std::string& change) {
    ASSERT_EQ(kubectl({"annotate", "node", kNode, change}).code, 0);
  };
  const std::string driverManager = "system:serviceaccount:gpu-operator:nvidia-driver";
  must(api.call(kube::create(Node::kResource, {kNode}, {{"spec", {{"unschedulable", true}}}})));
  annotate("farrier.dev/stand-in=Cordon");
  EXPECT_THAT(uncordon("person").errors, HasSubstr("keeps jobs off"));
  annotate("farrier.dev/stand-in-");
  annotate("farrier.dev/keep-cordon=true");
  EXPECT_THAT(uncordon(driverManager).errors, HasSubstr("a person cordoned"));
  EXPECT_TRUE(get<Node>().cordoned);
  uncordon("person");
  EXPECT_FALSE(get<Node>().cordoned);
}

TEST_F(Install, TheExamplesApplyAndAreValid) {
  for (const io::Path& file : must(io::listFolder(FARRIER_SOURCE "/examples"))) {
    const std::string text = io::readValue(file);
    if (!text.contains(kApiVersion)) continue;
    apply(text);
    EXPECT_EQ(farrier({"validate", file}).code, 0) << file;
  }
  const auto policies = must(api.list<FleetPolicy>());
  EXPECT_THAT(policies, SizeIs(12));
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
  EXPECT_THAT(withFewRights.errors, HasSubstr("a tripped breaker: missing permission"));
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
