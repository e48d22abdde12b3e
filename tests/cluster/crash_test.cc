// Whatever dies and whenever, a fault costs exactly one reboot and strands no node.

#include <csignal>

#include "base/text.h"
#include "cluster/cluster.h"
#include "kube/leader_election.h"

namespace farrier::testing {
namespace {

class Crash : public Cluster {
 protected:
  void SetUp() override {
    applyPolicy("Auto");
    startNodes(1);
  }

  std::string leader() {
    const auto lease =
        api.call(kube::get(kube::kLease, {.name = "farrier-controller", .ns = "farrier-system"}));
    return lease.value_or(JsonDocument())["spec"]["holderIdentity"].string();
  }
};

class CrashAtStep : public Crash, public ::testing::WithParamInterface<Step> {};

INSTANTIATE_TEST_SUITE_P(, CrashAtStep,
                         ::testing::Values(Step::Taint, Step::Drain, Step::Reboot, Step::Ready,
                                           Step::Test, Step::Settle, Step::Release),
                         [](const auto& step) { return std::string(nameOf(step.param)); });

TEST_P(CrashAtStep, OfTheController) {
  io::Child& controller = startController();
  inject("gpu-error");
  awaitStep(GetParam());
  controller.stop(SIGKILL);
  startController();
  expectRepaired();
}

TEST_P(CrashAtStep, OfTheAgent) {
  startController();
  inject("gpu-error");
  awaitStep(GetParam());
  // A reboot may have just ended it, so the id is used only while it is still that agent's.
  eventually("an agent to kill", [&] {
    const auto pid = io::readValue(machine().file("agent.pid"));
    return io::readValue(io::Path("/proc") / pid / "cmdline").contains(dir.path.string()) &&
           ::kill(static_cast<pid_t>(parseInteger(pid).value()), SIGKILL) == 0;
  });
  expectRepaired();
}

TEST_F(Crash, OfTheControllerAsSoonAsItHasWrittenAnything) {
  const auto versions = [&] {
    return get<Node>().meta.resourceVersion + get<GpuNode>().meta.resourceVersion +
           get<Remediation>("nvidia-1-1").meta.resourceVersion;
  };
  inject("gpu-error");
  int crashes = 0;
  for (std::string before = versions(); get<GpuNode>().status.settledIncidents == 0;
       before = versions(), ++crashes) {
    io::Child& controller = startController();
    eventually("a write",
               [&] { return versions() != before || get<GpuNode>().status.settledIncidents > 0; });
    controller.stop(SIGKILL);
  }
  EXPECT_GE(crashes, 5);
  expectRepaired();
}

TEST_F(Crash, OfTheLeaderOrItsPoliteExit) {
  const std::vector<std::string> flags{"--leader-elect", "--lease-seconds", "3"};
  io::Child* leading = &startController(flags);
  eventually("a leader", [&] { return !leader().empty(); });
  inject("gpu-error");
  for (const auto& [step, signal] :
       {std::pair(Step::Reboot, SIGKILL), std::pair(Step::Test, SIGTERM)}) {
    io::Child& standby = startController(flags);
    awaitStep(step);
    const std::string before = leader();
    EXPECT_EQ(leading->stop(signal), signal == SIGTERM ? 0 : 128 + SIGKILL);
    eventually("the handover", [&] { return !leader().empty() && leader() != before; });
    leading = &standby;
  }
  expectRepaired();
}

TEST_F(Crash, OfALeaderThatFreezesAndWakesToFindASuccessor) {
  const std::vector<std::string> flags{"--leader-elect", "--lease-seconds", "3"};
  const io::Child& frozen = startController(flags);
  inject("gpu-error");
  awaitStep(Step::Drain);
  ::kill(frozen.pid(), SIGSTOP);
  startController(flags);
  awaitStep(Step::Test);
  ::kill(frozen.pid(), SIGCONT);
  expectRepaired();
  eventually("it to stand down", [&] {
    return io::readValue(dir.path / "farrier-controller.log").contains("no longer the leader");
  });
}

}  // namespace
}  // namespace farrier::testing
