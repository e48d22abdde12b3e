// A job that loses a GPU, with the real scheduler, Job controller and disruption controller.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cluster/cluster.h"
#include "io/yaml.h"

namespace farrier::testing {
namespace {

class Jobs : public Cluster {
 protected:
  Jobs()
      : manager_(must(io::Child::start(
            {.argv = {"kube-controller-manager", "--kubeconfig", kubeconfig("admin"),
                      "--controllers=job,disruption", "--secure-port=0", "--leader-elect=false",
                      "--flex-volume-plugin-dir", dir.path / "flex"}},
            dir.path / "controller-manager.out"))) {}

  // Only the Job controller would remove its finalizers, and it does not outlive the test.
  void TearDown() override {
    Cluster::TearDown();
    manager_.stop(SIGKILL);
    kubectl({"delete", "jobs", "--all"});
    kubectl({"delete", "role,rolebinding", "owner", "--ignore-not-found"});
    kubectl({"delete", "clusterrole,clusterrolebinding", "overrides", "--ignore-not-found"});
    for (const Pod& pod : must(api.list<Pod>())) {
      std::ignore = api.call(kube::mergePatch(Pod::kResource, {pod.meta.name, pod.meta.ns},
                                              {{"metadata", {{"finalizers", nullptr}}}}));
    }
  }

  /// Starts five NVIDIA nodes among others, and `job` on four of them. Returns one of its ranks.
  Pod run(std::string_view job, std::string_view rules) {
    applyPolicy("Auto", rules);
    startController();
    startSim({"--nodes", "13", "--gpus", "8", "--no-jobs"});
    eventually("the agents", [&] { return must(api.list<NodeReport>()).size() == 13; });
    apply(job);
    eventually("the ranks", [&] { return ranks().size() == 4; });
    awaitReason("No faults", ranks().front().nodeName);
    return ranks().front();
  }

  std::vector<Pod> ranks() {
    auto pods = must(api.list<Pod>("status.phase=Running,metadata.namespace=default"));
    std::erase_if(pods, std::mem_fn(&Pod::terminating));
    return pods;
  }
  bool runs(const Pod& rank) {
    return std::ranges::any_of(ranks(),
                               [&](const Pod& pod) { return pod.meta.uid == rank.meta.uid; });
  }
  void awaitSpare(const Pod& lost) {
    eventually("the rank on the spare node", [&] { return !runs(lost) && ranks().size() == 4; });
    EXPECT_EQ(jobField("{.status.failed}"), "");
  }
  static std::string jobField(const std::string& path) {
    return kubectl({"get", "job", "train", "-o", "jsonpath=" + path}).output;
  }

  const std::string plainJob = io::readValue(FARRIER_SOURCE "/examples/job.yaml");

 private:
  io::Child manager_;
};

TEST_F(Jobs, ARankMovesToASpareNodeWhileAnotherRepairHoldsTheOnlySlot) {
  const Pod lost = run(plainJob, "maxUnavailable: 1, drain: {letJobsFinish: 30m}");
  inject("hung-reboot", "intel-1");
  setCondition("True", "intel-1");
  awaitStep(Step::Reboot, "intel-1");

  inject("gpu-error", lost.nodeName);
  awaitSpare(lost);
  const RemediationStatus status = repair(lost.nodeName);
  EXPECT_EQ(status.step, Step::Queue);
  EXPECT_THAT(status.reason.text, HasSubstr("slot"));
  fmt::print("From the agent's reading of the fault to the eviction: {}\n",
             formatDuration(status.drain.pods.at(0).evictedAt.value() - status.causes.at(0).since));
  for (const Pod& rank : ranks()) EXPECT_NE(rank.nodeName, lost.nodeName);
  eventually("the Event",
             [] { return kubectl({"describe", "job", "train"}).output.contains("GpuNodeFault"); });
  EXPECT_THAT(
      kubectl({"describe", "job", "train"}).output,
      AllOf(HasSubstr("of node " + lost.nodeName + " had Xid79"), HasSubstr("a hardware fault")));
}

TEST_F(Jobs, ASlowAndStalledRankIsNamedToItsOwnerAndItsNodeStaysInService) {
  apply(R"({apiVersion: farrier.dev/v1alpha1, kind: FleetPolicy, metadata: {name: training},
            spec: {mode: Auto, jobs: {stallAfter: 1s}, remediation: {enable: true}}})");
  startController();
  startSim({"--nodes", "0", "--trainers", "4", "--gpus", "8"});
  apply(plainJob);
  eventually("the ranks", [&] { return ranks().size() == 4; });
  const Pod odd = ranks().front();
  inject("hot-gpu", odd.nodeName);
  const auto awaitVerdict = [&](const std::string& part) {
    eventually(part, [&] { return farrier({"explain", "job/train"}).output.contains(part); });
  };
  awaitVerdict(fmt::format("Rank {} on node {} differs", odd.meta.name, odd.nodeName));
  inject("stuck-rank", odd.nodeName);
  awaitVerdict(fmt::format("The odd rank is {} on node {}", odd.meta.name, odd.nodeName));
  EXPECT_TRUE(runs(odd));
  EXPECT_THAT(must(api.list<Remediation>()), IsEmpty());

  kubectl({"create", "role", "owner", "--verb=get,list", "--resource=events"});
  kubectl({"create", "rolebinding", "owner", "--role=owner", "--user=owner"});
  eventually("the owner's view", [&] {
    return farrier({"explain", "job/train", "-n", "default", "--as", "owner"})
        .output.contains("GpuJobStalled");
  });

  kubectl({"delete", "job", "train", "--cascade=background"});
  kubectl({"delete", "pods", "--all"});
  inject("bad-rail", odd.nodeName);
  const io::Exit tested = farrier({"test", "job/train", "--recipe", "collective"});
  EXPECT_EQ(tested.code, 1) << tested.errors;
  EXPECT_THAT(tested.output, HasSubstr(odd.nodeName + ": rail 1 reached only 12 of the usual 48"));
  EXPECT_THAT(must(api.list<Remediation>()), IsEmpty());
}

// JobSet's controller does not run here. The test makes the Job that it would make.
TEST_F(Jobs, TheJobOfTheJobSetExampleFailsForTheReasonThatItsRuleNames) {
  const auto manifests =
      must(io::parseManifests(io::readValue(FARRIER_SOURCE "/examples/jobset.yaml")));
  const JsonView set = manifests.at(0).json["spec"];
  const Json owner{{"apiVersion", "jobset.x-k8s.io/v1alpha2"},
                   {"kind", "JobSet"},
                   {"name", "set"},
                   {"uid", "set-1"},
                   {"controller", true}};
  const Json job{
      {"apiVersion", "batch/v1"},
      {"kind", "Job"},
      {"metadata", {{"name", "train"}, {"ownerReferences", Json::array({owner})}}},
      {"spec", Json::parse(set["replicatedJobs"].items().at(0)["template"]["spec"].source())}};
  const Pod lost = run(dump(job), "");
  const auto eventsOfSet = [] {
    return kubectl({"get", "events", "--field-selector", "involvedObject.uid=set-1"}).output;
  };

  inject("app-error", lost.nodeName);
  eventually("the application's error",
             [&] { return eventsOfSet().contains("not a hardware fault"); });
  EXPECT_THAT(eventsOfSet(), Not(HasSubstr("GpuNodeFault")));
  EXPECT_TRUE(runs(lost));

  inject("gpu-error", lost.nodeName);
  const auto reason = [] {
    return jobField(R"({.status.conditions[?(@.type=="Failed")].reason})");
  };
  eventually("the Job to fail", [&] { return !reason().empty(); });
  EXPECT_EQ(
      reason(),
      set["failurePolicy"]["rules"].items().at(0)["onJobFailureReasons"].items().at(0).text());
  eventually("the fault", [&] { return eventsOfSet().contains("GpuNodeFault"); });
}

TEST_F(Jobs, ADisruptionBudgetCallsAPersonAtOnceAndHoldsUntilThePolicyAndTheChartOverrideIt) {
  const Pod lost = run(plainJob, "");
  kubectl(
      {"create", "poddisruptionbudget", "train", "--selector=job-name=train", "--min-available=4"});
  eventually("the budget", [] {
    return kubectl({"get", "pdb", "train", "-o", "jsonpath={.status.currentHealthy}"}).output ==
           "4";
  });
  inject("gpu-error", lost.nodeName);
  awaitWarning("JobOnDeadGpu");
  awaitReason("disruption budget train", lost.nodeName);
  EXPECT_THAT(farrier({"explain", lost.nodeName}).output, HasSubstr("get poddisruptionbudgets"));

  kubectl({"create", "poddisruptionbudget", "second", "--selector=job-name=train",
           "--min-available=1"});
  awaitReason("more than one", lost.nodeName);
  applyPolicy("Auto", "deadGpus: {overrideDisruptionBudgets: true}");
  awaitReason("pods/status", lost.nodeName);
  EXPECT_TRUE(runs(lost));
  kubectl({"delete", "poddisruptionbudget", "second"});
  kubectl(
      {"create", "clusterrole", "overrides", "--verb=delete,patch", "--resource=pods,pods/status"});
  kubectl({"create", "clusterrolebinding", "overrides", "--clusterrole=overrides",
           "--serviceaccount=farrier-system:farrier-controller"});
  awaitSpare(lost);
}

}  // namespace
}  // namespace farrier::testing
