#include "view/gpu_comparison.h"

#include <ranges>

#include "support/helpers.h"

namespace farrier::testing {
namespace {

class GpuComparison : public ::testing::Test {
 protected:
  GpuComparison() {
    for (int number = 0; number < 8; ++number) {
      const std::string address = std::to_string(number);
      report.gpus.push_back({.address = address, .model = "H100"});
      usage.gpus.push_back({.address = address,
                            .watts = 680 + number,
                            .celsius = 66 + number,
                            .busyPercent = 100,
                            .megahertz = 1980,
                            .throttledBy = {"power"}});
    }
  }
  /// By address, for the GPUs that have any.
  std::map<std::string, std::vector<std::string>> oddities() const {
    std::map<std::string, std::vector<std::string>> found;
    for (const view::ComparedGpu& each : view::compareGpus(detail)) {
      if (!each.oddities.empty()) found[each.gpu.address] = each.oddities;
    }
    return found;
  }

  view::NodeDetail detail;
  NodeReportStatus& report = detail.report.emplace().status;
  Usage& usage = detail.usage;
};

TEST_F(GpuComparison, MarksTheGpuThatANodeIsQuarantinedForAfterItsFaultHasClosed) {
  detail.incidents = {{.status = {.causes = {{.code = "Xid48", .address = "2"}}}}};
  EXPECT_THAT(oddities(), IsEmpty());
  detail.gpuNode.status.phase = NodePhase::Quarantined;
  detail.tests = {{.status = {.gpus = {{.id = "2", .verdict = Verdict::Failed},
                                       {.id = "3", .verdict = Verdict::Passed}}}}};
  ASSERT_THAT(oddities(), SizeIs(1));
  EXPECT_THAT(oddities().at("2"), ElementsAre("Xid48", "failed its last test"));
}

TEST_F(GpuComparison, MarksOnlyTheGpuThatDiffers) {
  EXPECT_THAT(oddities(), IsEmpty());
  usage.gpus[3] = {.address = "3",
                   .watts = 400,
                   .celsius = 92,
                   .busyPercent = 100,
                   .megahertz = 990,
                   .throttledBy = {"thermal"},
                   .errors = {{{"ecc_correctable", 7}}}};
  ASSERT_THAT(oddities(), SizeIs(1));
  EXPECT_THAT(oddities().at("3"),
              ElementsAre("22 C hotter than the others", "its clock is 50% below the others'",
                          "its draw is 42% below the others'", "throttled (thermal)",
                          "the only GPU with errors"));
}

TEST_F(GpuComparison, AnIdleGpuAndTheOnlyBusyOneAreNotOdd) {
  for (GpuUsage& gpu : usage.gpus | std::views::drop(1)) {
    gpu = {.address = gpu.address, .watts = 70, .celsius = 30, .busyPercent = 0, .megahertz = 345};
    EXPECT_THAT(oddities(), IsEmpty());
  }
}

}  // namespace
}  // namespace farrier::testing
