#include "cli/doctor/doctor.h"

#include "cli/doctor/init.h"
#include "cli/policy/validate.h"
#include "support/helpers.h"
#include "support/manual_loop.h"

namespace farrier::testing {
namespace {

class Doctor : public ::testing::Test {
 protected:
  Doctor() {
    for (const char* name : {"a", "b", "c"}) {
      nodes.push_back(
          cli::seeNode(json(fmt::format(R"({{"metadata": {{"name": "{}", "labels": {{"pool": "x",
        "nvidia.com/gpu.product": "H100", "nvidia.com/cuda.driver-version.full": "570.86"}}}},
        "status": {{"capacity": {{"nvidia.com/gpu": "8"}}, "allocatable": {{"nvidia.com/gpu": "8"}},
                   "conditions": [{{"type": "Ready", "status": "True"}}]}}}})",
                                        name))
                           .root()));
    }
  }

  void addPod(std::string_view node, int gpus, std::string_view more = "") {
    pods.push_back(cli::seePod(json(fmt::format(R"({{"metadata": {{"namespace": "ml", "name": "p"}},
      "spec": {{"nodeName": "{}", {} "containers": [{{"resources": {{"limits": {{"nvidia.com/gpu": "{}"}}}}}}]}}}})",
                                                node, more, gpus))
                                   .root()));
  }

  std::vector<std::string> findings() const {
    std::vector<std::string> lines;
    for (const cli::Finding& finding : cli::diagnose(survey)) {
      EXPECT_THAT(finding.next, Not(IsEmpty()));
      lines.push_back(fmt::format("{} {}: {}", finding.check, finding.node, finding.message));
    }
    return lines;
  }

  cli::Survey survey{
      .now = kEpoch, .version = "v1.34.3", .ns = "farrier-system", .sawSlices = true};
  std::vector<cli::SeenNode>& nodes = survey.nodes.emplace();
  std::vector<cli::SeenPod>& pods = survey.pods.emplace();
};

TEST_F(Doctor, RecognisesSlinkyAndSoperator) {
  for (
      const char* metadata :
      {R"("labels": {"slurm.nebius.ai/worker": "true"})",
       R"("ownerReferences": [{"apiVersion": "slinky.slurm.net/v1beta1", "kind": "NodeSet", "controller": true}])"})
    pods.push_back(cli::seePod(
        json(fmt::format(R"({{"metadata": {{{}}}, "spec": {{"nodeName": "a"}}}})", metadata))
            .root()));
  EXPECT_THAT(findings(), ElementsAre(HasSubstr("not set up to drain them in Slurm"),
                                      HasSubstr("Slinky runs Slurm on 1 node"),
                                      HasSubstr("not Ready for 15 minutes")));
}

TEST_F(Doctor, FindsNothingInWhatIsUsual) {
  for (cli::SeenNode& node : nodes) {
    node.taints = {{"dedicated", "ml", "NoSchedule"}};
    node.allConditions.insert(node.allConditions.end(), {{"MemoryPressure", "False"},
                                                         {"AcceleratedHardwareReady", "True"},
                                                         {"SysctlChanged", "True"}});
  }
  nodes[0].taints.insert(nodes[0].taints.end(),
                         {{"nvidia.com/gpu", "", "NoSchedule"}, {"team", "a", "NoSchedule"}});
  addPod("a", 8);
  nodes[2].model = "L4";
  nodes[2].gpus = 1;
  nodes[2].driver = "550.54";
  EXPECT_THAT(findings(), IsEmpty());
  EXPECT_EQ(cli::showDiagnosis(survey, {}).status, 0);
  survey.unseen = {{"something", "you may not"}};
  EXPECT_EQ(cli::showDiagnosis(survey, {}).status, 2);
}

TEST_F(Doctor, NamesTheNodeThatDiffersFromItsTwins) {
  nodes[0].allocatable["nvidia.com/gpu"] = 7;
  nodes[1].gpus = 7;
  nodes[2].driver = "580.1";
  EXPECT_THAT(
      findings(),
      ElementsAre(StartsWith("GpusNotAllocatable a: Only 7 of the node's 8"),
                  StartsWith("FewerGpus b: The node has 7 GPUs, compared with 8"),
                  StartsWith("OtherDriver c: The node has driver 580.1, compared with 570.86")));
  EXPECT_EQ(cli::showDiagnosis(survey, {}).status, 1);
}

TEST_F(Doctor, FindsBadConditionsAndWhatWasForgottenAndKeepsThemText) {
  nodes[0].allConditions = {
      {"Ready", "Unknown"}, {"AMDGPUUnhealthy", "True", "\x1b[2J"}, {"KernelReady", "False"}};
  nodes[1].cordoned = true;
  nodes[1].cordonedAt = kEpoch - 72h;
  nodes[2].taints = {{"ticket", "4711", "NoSchedule"}};
  EXPECT_THAT(
      findings(),
      ElementsAre(HasSubstr("Ready is Unknown"), HasSubstr("AMDGPUUnhealthy is True"),
                  HasSubstr("KernelReady is False"),
                  AllOf(StartsWith("Cordoned b"), HasSubstr("3d ago")), StartsWith("Tainted c")));
  for (const char* format : {"text", "json", "yaml"})
    EXPECT_THAT(cli::showDiagnosis(survey, {format}).text, Not(HasSubstr("\x1b")));
}

TEST_F(Doctor, SaysWhyGpusStandIdleWhileAJobWaits) {
  addPod("a", 8);
  addPod("b", 5);
  EXPECT_THAT(findings(), IsEmpty());
  nodes[2].taints = {{"nvidia.com/gpu", "", "NoSchedule"}};
  addPod("", 4);
  EXPECT_THAT(findings(),
              ElementsAre(AllOf(StartsWith("IdleGpus b: The node has 3 GPUs idle"),
                                HasSubstr("needs 4 GPUs on one node")),
                          AllOf(StartsWith("IdleGpus c: The node has 8"),
                                HasSubstr("does not tolerate the taint nvidia.com/gpu"))));
  survey.pods.reset();
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Doctor, BlamesNoNodeForAPodThatFitsNone) {
  addPod("", 16);
  EXPECT_THAT(findings(), ElementsAre(StartsWith("PodTooLarge : Pod ml/p asks for 16")));
}

TEST_F(Doctor, FindsWhatWouldStopAnInstallation) {
  survey.version = "v1.29.8-eks-a737599";
  survey.podSecurity = "baseline";
  survey.deniedToInstall = {"create clusterroles"};
  EXPECT_THAT(findings(), ElementsAre(StartsWith("OldKubernetes"), StartsWith("PodSecurity"),
                                      StartsWith("CannotInstall")));
}

TEST_F(Doctor, ChecksFarrierItself) {
  cli::Installation& farrier = survey.farrier.emplace();
  farrier.leaseRenewedAt = kEpoch - 1h;
  auto& reports = farrier.reports.emplace();
  reports["a"].status.updatedAt = kEpoch;
  reports["b"].status.updatedAt = kEpoch - 1h;
  auto& policies = farrier.policies.emplace();
  for (const char* name : {"one", "two", "typo"}) policies[name].meta.name = name;
  policies["typo"].nodeSelector = {{{"pool", {"y"}}}};
  EXPECT_THAT(findings(),
              ElementsAre(StartsWith("ControllerDown"), StartsWith("SilentAgent b"),
                          StartsWith("SilentAgent c"), HasSubstr("Policy typo selects no GPU node"),
                          HasSubstr("one applies there, but only because of its name")));
}

TEST_F(Doctor, ShowsAClockThatIsOffAndACodeThatIsMisspelt) {
  cli::Installation& farrier = survey.farrier.emplace();
  farrier.leaseRenewedAt = kEpoch;
  auto& reports = farrier.reports.emplace();
  for (const char* name : {"a", "b", "c"}) reports[name].status.updatedAt = kEpoch;
  reports["b"].status.clockSkewSeconds = -960;
  farrier.policies.emplace()["p"] = {.meta = {"p"}, .faults = {{"GpuMising", Action::None}}};
  EXPECT_THAT(findings(), AllOf(Contains(HasSubstr("ClockSkew b: The node's clock is 16m behind")),
                                Contains(HasSubstr(R"(did you mean "GpuMissing"?)"))));
}

TEST_F(Doctor, SaysForEachPoolWhetherARepairWouldSucceed) {
  cli::Installation& farrier = survey.farrier.emplace();
  survey.daemonSets.emplace();
  farrier.leaseRenewedAt = kEpoch;
  farrier.testPods.registry = "mirror.example";
  auto& reports = farrier.reports.emplace();
  for (const char* name : {"a", "b", "c"})
    reports[name].status = {.updatedAt = kEpoch,
                            .gpus = std::vector(8, Gpu{.vendor = "nvidia", .driver = "nvidia"})};
  nodes[2].labels["pool"] = "y";
  auto& policies = farrier.policies.emplace();
  for (const char* pool : {"x", "y"})
    policies[pool] = {.meta = {pool},
                      .nodeSelector = {{{"pool", {pool}}}},
                      .mode = Mode::Auto,
                      .remediation = {.enable = true}};
  reports["a"].status.rebootProblem = reports["b"].status.rebootProblem = "no systemd";
  EXPECT_THAT(findings(), ElementsAre(AllOf(StartsWith("CannotReboot"),
                                            HasSubstr("policy x. On 2 nodes, such as a"),
                                            HasSubstr("no systemd")),
                                      AllOf(StartsWith("TestImageUntried"), HasSubstr("policy y"),
                                            HasSubstr("mirror.example/nvidia/cuda"))));
  farrier.tests.push_back(
      {.spec = {.nodeName = "c"}, .status = {.verdict = Verdict::Passed, .gpus = {{"0"}}}});
  EXPECT_THAT(findings().at(1), StartsWith("CanRepair"));
}

TEST_F(Doctor, InitPrintsAValidPolicyThatObservesAndTakesNoNodeFromAnother) {
  survey.farrier.emplace().policies = {{"default", {.priority = -5}}};
  nodes[0].model = "x\nspec: {mode: Auto}";
  for (const char* selector : {"", "pool=x,gpu!=true,!spot,zone in (1, b),a.b/c"}) {
    const cli::Proposal proposal =
        cli::readProposal({{"init", must(cli::firstPolicy(survey, selector))}});
    ASSERT_THAT(proposal.mistakes, IsEmpty());
    const auto policy = fromJson<FleetPolicy>(proposal.objects.at(0).root());
    EXPECT_EQ(policy.mode, Mode::Observe);
    EXPECT_EQ(policy.priority, -6);
    EXPECT_NE(policy.meta.name, "default");
    EXPECT_EQ(policy.intake.expect.gpus, 8);
    EXPECT_TRUE(policy.nodeSelector.matches({{"pool", "x"}, {"zone", "1"}, {"a.b/c", ""}}));
    EXPECT_EQ(
        policy.nodeSelector.matches({{"pool", "x"}, {"zone", "1"}, {"a.b/c", ""}, {"spot", ""}}),
        *selector == '\0');
  }
  EXPECT_THAT(errorOf(cli::firstPolicy(survey, "gpus>4")), HasSubstr("cannot be written"));
}

}  // namespace
}  // namespace farrier::testing
