#include "base/text.h"
#include "cluster/cluster.h"

namespace farrier::testing {
namespace {

class LiveAgent : public Cluster {
 protected:
  void SetUp() override {
    must(machine().build(sim::kVendors[0], 1));
    pid = start("farrier-agent", {"--node-name", kNode, "--host-root", machine().root(),
                                  "--kubeconfig", kubeconfig("agent")})
              .pid();
    await("a report", [&] { return !get<NodeReport>().status.gpus.empty(); });
  }

  void append(std::string_view text) { must(io::appendFile(machine().root() / "dev/kmsg", text)); }

  Fault awaitOnlyFault(std::int64_t count) {
    await("the count", [&] {
      const auto faults = get<NodeReport>().status.faults;
      return !faults.empty() && faults[0].count >= count;
    });
    const auto faults = get<NodeReport>().status.faults;
    EXPECT_THAT(faults, SizeIs(1));
    EXPECT_EQ(faults[0].count, count);
    return faults[0];
  }

  std::int64_t peakKibibytes() const {
    const std::string status = io::readValue(fmt::format("/proc/{}/status", pid));
    return std::stoll(status.substr(status.find("VmHWM:") + 6));
  }

  pid_t pid = 0;
};

TEST_F(LiveAgent, GivesThePublishedResultsForRealLogs) {
  if (publicData("logs").empty()) GTEST_SKIP() << "FARRIER_PUBLIC_DATA is unset";
  append(must(io::readFile(publicData("logs/kmsg-healthy.log"))) + "\n");
  append(must(io::readFile(publicData("logs/dmesg-xid-119.log"))));
  const Fault fault = awaitOnlyFault(5);
  EXPECT_EQ(fault.title(), "Xid119 on 0000:9b:00.0");
  EXPECT_EQ(fault.action, Action::ResetGpu);
}

TEST_F(LiveAgent, TakesAStormInBoundedMemoryAndAHandfulOfWrites) {
  constexpr int kLines = 800'000;
  const auto before = peakKibibytes();
  std::string storm;
  for (int i = 1; i <= kLines; ++i)
    storm += fmt::format("3,{0},{0},-;NVRM: Xid (PCI:0000:1b:00): 95, pid={0}, Uncontained\n", i);
  append(storm);
  awaitOnlyFault(kLines);
  EXPECT_LE(get<NodeReport>().meta.generation, 10);
  EXPECT_LT(peakKibibytes() - before, 8 * 1024);
}

}  // namespace
}  // namespace farrier::testing
