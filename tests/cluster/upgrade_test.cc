// From one release to the next, and out of the cluster.

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cluster/cluster.h"
#include "controller/crds.h"
#include "model/fleet_policy.h"

namespace farrier::testing {
namespace {

using Upgrade = Cluster;

TEST_F(Upgrade, AControllerThatMeetsAnOlderCrdNamesTheCommandAndLosesNothing) {
  io::Child& old = begin("Approve");
  inject("gpu-error");
  awaitReason("farrier approve");
  old.stop(SIGTERM);
  const auto updateCrds = [] {
    return run(
        {"sh", "-c",
         R"(helm show crds deploy/chart | kubectl apply --server-side --force-conflicts -f -)"},
        {{"KUBECONFIG", kubeconfig("admin")}});
  };
  const io::Handle restore([&] { updateCrds(); });
  ASSERT_EQ(kubectl({"patch", "crd", "gpunodes.farrier.dev", "--type=json", "--patch",
                     R"([{"op": "remove", "path":
    "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/outages"}])"})
                .code,
            0);
  eventually("the older schema", [&] {
    return !controller::checkSchemas(
        must(api.call({.path = "/openapi/v3/apis/farrier.dev/v1alpha1"})).root());
  });
  const std::string stored = get<GpuNode>().meta.resourceVersion;
  startController();
  eventually("its complaint",
             [&] { return io::readValue(dir.path / "farrier-controller.log").contains("older"); });
  EXPECT_THAT(
      io::readValue(dir.path / "farrier-controller.log"),
      AllOf(
          HasSubstr("gpunodes.farrier.dev"), HasSubstr("status.outages"),
          HasSubstr("helm show crds CHART | kubectl apply --server-side --force-conflicts -f -")));
  EXPECT_EQ(get<GpuNode>().meta.resourceVersion, stored);

  ASSERT_EQ(updateCrds().code, 0);
  EXPECT_EQ(farrier({"approve", kNode}).code, 0);
  expectRepaired();
  EXPECT_THAT(get<GpuNode>().status.outages, SizeIs(1));
}

// The schemas must keep every field too, or the server would prune it from what is stored.
TEST_F(Upgrade, TheServerKeepsAllOfEachReleasesStoredObjects) {
  std::set<std::string> kinds;
  for (const io::Path& file : storedObjectFiles()) {
    const JsonDocument object = json(must(io::readFile(file)));
    const auto crd = std::ranges::find(
        controller::builtInCrds(), object["kind"].text(),
        [](const JsonDocument& each) { return each["spec"]["names"]["kind"].text(); });
    const Resource resource{kApiVersion, object["kind"].text(),
                            (*crd)["spec"]["names"]["plural"].text()};
    const Json wanted = Json::parse(object.root().source());
    const Meta meta{object["metadata"]["name"].string()};
    JsonDocument stored = must(api.call(kube::create(resource, meta, wanted)));
    if (object["status"].exists() && stored["status"].source() != object["status"].source())
      stored =
          api.call(kube::replace(resource, fromJson<Meta>(stored["metadata"]), wanted, "status"))
              .value_or(stored);
    // A later release may add defaults, and take nothing away.
    for (const Json& change : Json::diff(wanted, Json::parse(stored.root().source())))
      EXPECT_EQ(change["op"], "add") << resource.kind << ": " << change;
    kinds.emplace(resource.kind);
    // There is only one FleetState, so the next fixture needs its name.
    must(api.call(kube::remove(resource, fromJson<Meta>(stored["metadata"]))));
  }
  EXPECT_THAT(kinds, SizeIs(controller::builtInCrds().size()));
}

class Removal : public Cluster {
 protected:
  std::string limitOf(const std::string& node) {
    return io::readValue(machine(node).hwmon(0) / "power1_cap");
  }
  static std::string nodes() { return kubectl({"get", "nodes", "-o", "yaml"}).output; }
};

TEST_F(Removal, GivesBackCapsAndMarksAndListsTheNodesThatStayTainted) {
  startNodes(3);
  const std::string uncapped = limitOf("amd-1");
  applySpec(
      "mode: Auto, remediation: {enable: true, labels: {state: repair}}, "
      "faults: [{code: Xid79, action: Inspect}], power: {enable: true, strategy: Static, "
      "performanceShare: 0%, eco: {gpuCapPercent: 60}}");
  io::Child& controller = startController({"--leader-elect"});
  ASSERT_EQ(kubectl({"taint", "node", "intel-1", "theirs:NoSchedule"}).code, 0);
  inject("gpu-error");
  eventually("a cap, and a call for a person", [&] {
    return limitOf("amd-1") != uncapped && !get<GpuNode>().status.attention.empty() &&
           get<Node>().isTainted();
  });
  controller.stop(SIGTERM);

  const std::string before = nodes();
  EXPECT_THAT(farrier({"uninstall", "--dry-run"}).output, HasSubstr("nvidia-1 stays tainted"));
  EXPECT_EQ(nodes(), before);
  EXPECT_NE(limitOf("amd-1"), uncapped);
  EXPECT_EQ(kubectl({"get", "lease", "farrier-controller", "-n", "farrier-system"}).code, 0);

  const io::Handle restore([] {
    kubectl({"scale", "deployment", "farrier-controller", "-n", "farrier-system", "--replicas=2"});
  });
  const io::Exit exit = farrier({"uninstall", "--yes"});
  EXPECT_EQ(exit.code, 0) << exit.errors;
  EXPECT_THAT(exit.output, AllOf(HasSubstr("kubectl taint node nvidia-1 farrier.dev/unhealthy-"),
                                 HasSubstr("evidence stays in /var/lib/farrier"),
                                 Not(HasSubstr("amd-1")), Not(HasSubstr("intel-1"))));
  EXPECT_EQ(limitOf("amd-1"), uncapped);
  EXPECT_TRUE(get<Node>().isTainted());
  EXPECT_TRUE(get<Node>("intel-1").hasTaint("theirs"));
  for (const char* mark :
       {"farrier.dev/phase", "power-profile", "state: repair", "FarrierHardwareFault"}) {
    EXPECT_THAT(before, HasSubstr(mark));
    EXPECT_THAT(nodes(), Not(HasSubstr(mark)));
  }
  EXPECT_EQ(farrier({"uninstall", "--yes"}).output, exit.output);
  EXPECT_THAT(farrier({"status"}).output, StartsWith("WARNING: No controller is deployed"));
}

TEST_F(Removal, ChangesNoNodeWhileAControllerThatItCannotStopLeads) {
  applyPolicy("Auto");
  startController({"--leader-elect", "--lease-seconds", "3"});
  startNodes(1);
  eventually("the label", [&] { return !get<Node>().phaseLabel().empty(); });
  const io::Handle restore([] {
    kubectl({"scale", "deployment", "farrier-controller", "-n", "farrier-system", "--replicas=2"});
  });
  const io::Exit exit = farrier({"uninstall", "--yes", "--timeout-seconds", "4"});
  EXPECT_EQ(exit.code, 2);
  EXPECT_THAT(exit.errors, HasSubstr("still holds the Lease"));
  EXPECT_FALSE(get<Node>().phaseLabel().empty());
}

}  // namespace
}  // namespace farrier::testing
