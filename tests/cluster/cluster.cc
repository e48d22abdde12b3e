#include "cluster/cluster.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "kube/events.h"
#include "kube/leader_election.h"
#include "model/fleet_policy.h"
#include "model/fleet_state.h"
#include "model/gpu_record.h"
#include "model/job_record.h"
#include "model/power_budget.h"

namespace farrier::testing {
namespace {

io::Path bed() {
  auto folder = io::environment("FARRIER_TESTBED");
  if (folder.empty())
    throw std::runtime_error("these tests need a control plane; run them with ./dev test");
  return folder;
}

void check(const io::Exit& exit) {
  if (exit.code != 0) throw std::runtime_error(exit.errors);
}

}  // namespace

Cluster::Cluster() : api(loop, must(kube::loadConfig({.kubeconfig = kubeconfig("admin")}, {}))) {
  const auto clear = [&](const Resource& resource, const std::string& ns = {}) {
    must(api.call(kube::remove(resource, {.ns = ns}, 0)));
  };
  for (const Resource& resource :
       {FleetPolicy::kResource, FabricTest::kResource, FleetState::kResource,
        PowerBudget::kResource, Node::kResource, NodeReport::kResource, GpuNode::kResource,
        Remediation::kResource, GpuTest::kResource, GpuRecord::kResource, Maintenance::kResource,
        ReportMonth::kResource, JobRecord::kResource}) {
    clear(resource);
  }
  for (const char* ns : {"default", "farrier-system"}) {
    for (const Resource& resource : {Pod::kResource, kube::kEvent, kube::kLease})
      clear(resource, ns);
  }
  clear({"policy/v1", "", "poddisruptionbudgets"}, "default");
}

void Cluster::TearDown() {
  children_.clear();
  std::string logs;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(dir.path)) {
    if (entry.path().extension() == ".log")
      logs += fmt::format("--- {}\n{}\n", entry.path().string(), io::readValue(entry));
  }
  if (HasFailure()) fmt::print("{}{}", logs, farrier({"status"}).output);
}

std::string Cluster::kubeconfig(std::string_view who) {
  return bed() / fmt::format("{}.kubeconfig", who);
}

io::Exit Cluster::kubectl(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "kubectl");
  return run(arguments, {{"KUBECONFIG", kubeconfig("admin")}, {"KUBECACHEDIR", bed() / "cache"}});
}

io::Exit Cluster::farrier(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program("farrier"));
  return run(arguments, {{"KUBECONFIG", kubeconfig("admin")}});
}

void Cluster::testbed(const std::string& command) {
  check(run({FARRIER_SOURCE "/tools/testbed", command, bed()}));
}

io::Exit Cluster::tryApply(std::string_view yaml) {
  return kubectl({"apply", "-f", dir.write("manifest.yaml", yaml)});
}

void Cluster::apply(std::string_view yaml) {
  check(tryApply(yaml));
}

void Cluster::applyPolicy(std::string_view mode, std::string_view remediation) {
  applySpec(fmt::format("mode: {}, remediation: {{enable: true, settleTime: 1s, {}}}", mode,
                        remediation));
}

io::Child& Cluster::start(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program(name));
  return children_.emplace_back(
      must(io::Child::start({.argv = arguments}, dir.path / (name + ".log"))));
}

io::Child& Cluster::startController(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--kubeconfig", kubeconfig("controller")});
  return start("farrier-controller", flags);
}

void Cluster::startSim(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"live", "--kubeconfig", kubeconfig("admin"), "--agent-kubeconfig",
                               kubeconfig("agent"), "--dir", dir.path, "--boot-time", "1200ms",
                               "--stop-time", "400ms"});
  start("farrier-sim", flags);
}

void Cluster::applySpec(std::string_view spec) {
  apply(
      fmt::format("---\n{{apiVersion: farrier.dev/v1alpha1, kind: FleetPolicy, metadata: {{name: "
                  "test}}, spec: {{{}}}}}",
                  spec));
}

void Cluster::startNodes(int count) {
  startSim({"--nodes", std::to_string(count)});
  eventually("the nodes", [&] {
    return std::ssize(must(api.list<NodeReport>())) == count &&
           std::ssize(must(api.list<Pod>("status.phase=Running"))) == count;
  });
}

io::Child& Cluster::begin(std::string_view mode, std::string_view remediation, int nodes) {
  applyPolicy(mode, remediation);
  io::Child& controller = startController();
  startNodes(nodes);
  awaitReason("No faults");
  return controller;
}

void Cluster::awaitWarning(const std::string& part) {
  eventually(part, [&] {
    return kubectl({"get", "events", "--field-selector", "type=Warning,involvedObject.kind=Node"})
        .output.contains(part);
  });
}

Pod Cluster::firstJob() {
  return fromJson<Pod>(
      must(api.call(kube::get(Pod::kResource, {.name = "train1-1", .ns = "default"}))).root());
}

void Cluster::inject(const std::string& fault, const std::string& name) {
  check(run({program("farrier-sim"), "inject", "--dir", dir.path, name, fault}));
}

void Cluster::setCondition(const std::string& status, const std::string& name) {
  const Json condition{{"type", "AMDGPUUnhealthy"},
                       {"status", status},
                       {"message", "the detector's words"},
                       {"lastTransitionTime", formatTime(loop.now())}};
  must(api.call(kube::strategicPatch(Node::kResource, {.name = name},
                                     {{"status", {{"conditions", Json::array({condition})}}}},
                                     "status")));
}

void Cluster::awaitStep(Step step, const std::string& name) {
  eventually(nameOf(step), [&] {
    return std::ranges::any_of(repair(name).steps,
                               [&](const TimelineEntry& taken) { return taken.name == step; });
  });
}

void Cluster::awaitReason(const std::string& part, const std::string& name) {
  eventually(part, [&] { return get<GpuNode>(name).status.reason.text.contains(part); });
}

void Cluster::expectRepaired(const std::string& name, int reboots) {
  eventually("the repair to end", [&] { return get<GpuNode>(name).status.settledIncidents > 0; });
  const auto gpuNode = get<GpuNode>(name);
  EXPECT_EQ(repair(name).phase, RepairPhase::Succeeded) << repair(name).reason.text;
  EXPECT_EQ(gpuNode.status.phase, NodePhase::InService);
  EXPECT_EQ(gpuNode.status.incidents, 1);
  EXPECT_THAT(gpuNode.spec.orders, IsEmpty());
  EXPECT_FALSE(get<Node>(name).isTainted());
  EXPECT_EQ(machine(name).rebootRequests(), reboots);
}

}  // namespace farrier::testing
