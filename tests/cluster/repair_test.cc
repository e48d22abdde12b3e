#include <csignal>

#include "cluster/cluster.h"
#include "model/pod.h"

namespace farrier::testing {
namespace {

using RepairLoop = Cluster;

TEST_F(RepairLoop, RepairsAKernelFaultAndExplainsIt) {
  begin("Auto");
  inject("gpu-error");
  expectRepaired();
  eventually("a job", [&] {
    return !must(api.list<Pod>("status.phase=Running,metadata.namespace=default")).empty();
  });

  EXPECT_THAT(
      farrier({"explain", kNode}).output,
      AllOf(StartsWith("nvidia-1 is InService."),
            HasSubstr("The kernel logged: NVRM: Xid (PCI:0000:1b:00): 79"),
            HasSubstr("catalog/rules/nvidia-xid.yaml"), HasSubstr("Policy: test, in mode Auto"),
            HasSubstr("default/train1-1, evicted at"), HasSubstr("UTC  Reboot"),
            HasSubstr("passed on 2 GPUs")));
  EXPECT_EQ(json(farrier({"status", "-o", "json"}).output).root().source(),
            R"({"needsPerson":[],"nodes":[{"gpus":2,"name":"nvidia-1","phase":"InService",)"
            R"("policy":"test","reason":"No faults.","reasonCode":"NoFaults",)"
            R"("states":["InService"]}]})");
  EXPECT_EQ(json(farrier({"explain", kNode, "-o", "json"}).output)["test"]["verdict"].text(),
            "Passed");
  EXPECT_THAT(kubectl({"get", "remediations,nodereports"}).output,
              AllOf(HasSubstr("Succeeded"), HasSubstr("Xid79 on"), HasSubstr("H100")));
  EXPECT_THAT(io::readValue(dir.path / "farrier-controller.log"), Not(HasSubstr(" error: ")));
}

TEST_F(RepairLoop, RepairsAGpuThatGoesMissingAndShowsItAsACondition) {
  begin("Approve");
  const io::Path gpu = machine().root() / "sys/bus/pci/devices/0000:2b:00.0";
  std::filesystem::rename(gpu, dir.path / "gpu");
  eventually("the condition", [&] { return get<Node>().isTrue(kFaultCondition); });
  EXPECT_EQ(get<Node>().condition(kFaultCondition)->reason, "GpuMissing");
  EXPECT_TRUE(get<Node>().isReady());
  awaitReason("Waiting for approval");
  ASSERT_EQ(farrier({"approve", kNode}).code, 0);
  eventually("the reboot", [&] { return !get<Node>().isReady(); });
  std::filesystem::rename(dir.path / "gpu", gpu);
  expectRepaired();
  EXPECT_THAT(farrier({"explain", kNode}).output, HasSubstr("The agent read: gpu_missing is 1"));
  applyPolicy("Observe");
  eventually("the condition to go",
             [&] { return get<Node>().condition(kFaultCondition) == nullptr; });
}

TEST_F(RepairLoop, RepairsAConditionAndLeavesOthersTaintsAndCordons) {
  begin("Auto");
  ASSERT_EQ(kubectl({"cordon", kNode}).code, 0);
  ASSERT_EQ(kubectl({"taint", "node", kNode, "team=ml:NoSchedule"}).code, 0);
  setCondition("True");
  awaitStep(Step::Reboot);
  ASSERT_EQ(kubectl({"taint", "node", kNode, "later:NoExecute"}).code, 0);
  awaitReason("AMDGPUUnhealthy to clear");
  setCondition("False");
  expectRepaired();
  EXPECT_EQ(
      kubectl({"get", "node", kNode, "-o",
               "jsonpath={.spec.unschedulable} {.spec.taints[*].key} {.spec.taints[*].value}"})
          .output,
      "true later team ml");
}

TEST_F(RepairLoop, QuarantinesANodeThatFailsItsTestUntilAPersonUntaintsIt) {
  begin("Auto");
  inject("wrong-results");
  inject("gpu-error");
  awaitWarning("farrier release nvidia-1");
  eventually("the label", [&] { return get<Node>().phaseLabel() == "Quarantined"; });
  EXPECT_TRUE(get<Node>().isTainted());

  const auto pods =
      json(kubectl({"get", "pods", "-n", "farrier-system", "-l", "farrier.dev/test", "-o", "json"})
               .output);
  const JsonView spec = pods["items"].items().at(0)["spec"];
  EXPECT_THAT(spec["volumes"].source(), Not(HasSubstr("serviceAccountToken")))
      << "a test pod has no API credentials";
  EXPECT_EQ(spec["containers"].items().at(0)["resources"]["limits"].source(),
            R"({"nvidia.com/gpu":"2"})");

  ASSERT_EQ(kubectl({"taint", "node", kNode, "farrier.dev/unhealthy-"}).code, 0);
  eventually("the release", [&] {
    return get<Node>().phaseLabel() == "InService" && get<Node>().taintedFor.empty();
  });
  EXPECT_EQ(machine().rebootRequests(), 1);
}

TEST_F(RepairLoop, QuarantinesANodeWhoseBootIdNeverChanges) {
  begin("Auto", "timeouts: {reboot: 5s}");
  inject("hung-reboot");
  inject("gpu-error");
  awaitWarning("power-cycle");
  EXPECT_EQ(machine().rebootRequests(), 1);
  EXPECT_TRUE(get<Node>().isTainted());
}

TEST_F(RepairLoop, InModeObserveWritesNeitherNodeNorPod) {
  begin("Observe");
  const Meta node = get<Node>().meta;
  const Meta job = firstJob().meta;
  inject("gpu-error");
  awaitReason("Would taint");
  awaitWarning("mode Observe");
  EXPECT_THAT(farrier({"approve", kNode}).errors, HasSubstr("is not waiting for approval"));
  EXPECT_EQ(get<Node>().meta, node);
  EXPECT_EQ(firstJob().meta, job);
  EXPECT_EQ(machine().rebootRequests(), 0);
}

TEST_F(RepairLoop, InModeApproveTaintsAndWaitsForAnApprover) {
  begin("Approve");
  apply(
      "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: "
      "on-call}\n"
      "roleRef: {kind: ClusterRole, name: farrier-approver}\nsubjects: [{kind: User, name: "
      "on-call}]");
  EXPECT_THAT(farrier({"approve", kNode}).errors, HasSubstr("no repair to approve"));
  inject("gpu-error");
  awaitReason("Waiting for approval");
  EXPECT_TRUE(get<Node>().isTainted());
  EXPECT_FALSE(firstJob().terminating);
  EXPECT_EQ(farrier({"approve", kNode, "--as", "on-call"}).code, 0);
  expectRepaired();
}

TEST_F(RepairLoop, HonoursADisruptionBudget) {
  begin("Auto");
  apply(
      "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: training}\nspec: "
      "{minAvailable: 1, selector: {}}");
  // There is no controller manager here to fill this in.
  ASSERT_EQ(
      kubectl(
          {"patch", "pdb", "training", "--subresource", "status", "--type", "merge", "-p",
           R"({"status": {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}})"})
          .code,
      0);
  inject("gpu-error");
  awaitReason("pod default/train1-1, which was refused: The disruption budget training");
  EXPECT_FALSE(firstJob().terminating);
  EXPECT_EQ(machine().rebootRequests(), 0);
  ASSERT_EQ(kubectl({"delete", "pdb", "training"}).code, 0);
  expectRepaired();
}

TEST_F(RepairLoop, KeepsToMaxUnavailableAcrossCrashes) {
  io::Child* controller = &begin("Auto",
                                 "maxUnavailable: 1, breaker: {threshold: 100%}, resetGpus: false, "
                                 "validationTestsProfile: {recipe: none}",
                                 3);
  const std::vector<std::string> nodes{"nvidia-1", "amd-1", "intel-1"};
  for (const auto& name : nodes) inject("gpu-error", name);
  for (int finished = 0; finished < 3; ++finished) {
    eventually("the next repair", [&] {
      const auto all = must(api.list<Remediation>());
      return std::ranges::count_if(all, [](const Remediation& each) {
               return each.status.step >= Step::Reboot;
             }) > finished;
    });
    controller->stop(SIGKILL);
    controller = &startController();
  }

  std::map<Time, Time> spans;
  for (const auto& name : nodes) {
    expectRepaired(name);
    const auto steps = repair(name).steps;
    spans[std::ranges::find(steps, Step::Drain, &TimelineEntry::name)->time] = steps.back().time;
  }
  ASSERT_THAT(spans, SizeIs(3));
  for (Time previousEnd; const auto& [start, end] : spans)
    EXPECT_GE(start, std::exchange(previousEnd, end));
}

TEST_F(RepairLoop, AnAgentThatReturnsAfterAPersonUntaintedDoesNotReboot) {
  io::Child& controller = begin("Auto");
  inject("dead-agent");
  const auto agent = io::Path("/proc") / io::readValue(machine().file("agent.pid"));
  eventually("the agent to die", [&] { return !io::exists(agent); });
  setCondition("True");
  eventually("the order", [&] { return !get<GpuNode>().spec.orders.empty(); });
  controller.stop(SIGKILL);
  ASSERT_EQ(kubectl({"taint", "node", kNode, "farrier.dev/unhealthy-"}).code, 0);

  inject("heal");
  eventually("the refusal", [&] { return !get<NodeReport>().status.orders.empty(); });
  EXPECT_EQ(get<NodeReport>().status.orders[0].message, "the node is no longer tainted");
  startController();
  awaitReason("although it still has condition");
  EXPECT_THAT(get<GpuNode>().spec.orders, IsEmpty());
  EXPECT_FALSE(get<Node>().isTainted());
  EXPECT_EQ(machine().rebootRequests(), 0);
}

TEST_F(RepairLoop, RunsAPersonsTestWithoutEvictingAnything) {
  begin("Observe");
  apply(
      "apiVersion: farrier.dev/v1alpha1\nkind: GpuTest\nmetadata: {name: mine}\nspec: {nodeName: "
      "nvidia-1, timeoutSeconds: 5}");
  eventually("the verdict", [&] { return get<GpuTest>("mine").status.verdict.has_value(); });
  EXPECT_THAT(get<GpuTest>("mine").status.reason.text,
              AllOf(HasSubstr("inconclusive"), HasSubstr("Insufficient nvidia.com/gpu")));
  eventually("its pod to go",
             [&] { return must(api.list<Pod>("metadata.namespace=farrier-system")).empty(); });
  EXPECT_FALSE(firstJob().terminating);
}

}  // namespace
}  // namespace farrier::testing
