// On PoCL, which runs the same OpenCL kernels on the CPU.

#include "burn/opencl.h"
#include "model/gpu_test.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

std::pair<int, BurnReport> burnWith(std::map<std::string, std::string> environment,
                                    std::vector<std::string> flags = {}) {
  environment["POCL_DEVICES"] = "pthread pthread";
  flags.insert(flags.begin(), {program("farrier-burn"), "run", "--recipe", "quick", "--device-type",
                               "cpu", "-o", "json"});
  const auto exit = run(flags, environment);
  return {exit.code, fromJson<BurnReport>(json(exit.output).root())};
}

TEST(BurnProgram, PassesEachGoodDevice) {
  const auto [code, report] = burnWith({});
  EXPECT_EQ(code, 0);
  EXPECT_EQ(report.verdict, Verdict::Passed);
  ASSERT_THAT(report.gpus, SizeIs(2));
  EXPECT_THAT(report.gpus[1].tests, SizeIs(2));
}

TEST(BurnProgram, FailsOnlyTheDeviceThatFlipsABit) {
  const auto [code, report] =
      burnWith({{"LD_PRELOAD", program("../lib/libfarrier-wrong-results.so")}});
  EXPECT_EQ(code, 1);
  EXPECT_THAT((std::vector{report.gpus.at(0).verdict, report.gpus.at(1).verdict}),
              ::testing::UnorderedElementsAre(Verdict::Passed, Verdict::Failed));
}

TEST(BurnProgram, TestsOnlyTheDevicesNamedAndIsInconclusiveIfOneIsMissing) {
  const auto [code, report] = burnWith({}, {"--gpu=1", "--gpu=0000:3b:00.0", "--iterations=2"});
  EXPECT_EQ(code, 2);
  ASSERT_THAT(report.gpus, SizeIs(2));
  EXPECT_EQ(report.gpus[0].id, "1");
  EXPECT_EQ(report.gpus[0].verdict, Verdict::Passed);
  EXPECT_THAT(report.gpus[0].tests, SizeIs(4));
}

TEST(BurnProgram, StopsAtAFailedIterationUnlessToldToKeepGoing) {
  const auto testsRun = [](const std::vector<std::string>& flags) {
    return burnWith({{"LD_PRELOAD", program("../lib/libfarrier-wrong-results.so")}}, flags)
        .second.gpus.at(0)
        .tests.size();
  };
  EXPECT_EQ(testsRun({"--gpu=0", "--iterations=2"}), 2);
  EXPECT_EQ(testsRun({"--gpu=0", "--iterations=2", "--keep-going"}), 4);
}

TEST(BurnProgram, IsInconclusiveWithNoDevice) {
  const TempDir noVendors;
  const auto [code, report] = burnWith({{"OCL_ICD_VENDORS", noVendors.path}});
  EXPECT_EQ(code, 2);
  EXPECT_EQ(report.verdict, Verdict::Inconclusive);
  EXPECT_THAT(report.message, HasSubstr("no OpenCL device"));
}

TEST(BurnProgram, TheMemoryKernelCountsEveryWrongWord) {
  constexpr std::uint64_t kBytes = std::uint64_t{128} << 20U;
  const auto devices = burn::findOpenClDevices(burn::DeviceType::Cpu);
  burn::Device& device = *devices.at(0);
  must(device.prepare(4));
  ASSERT_EQ(must(device.claimMemory(kBytes)), kBytes);
  must(device.fill({7, true}));
  EXPECT_EQ(must(device.compare({7, true})).words, 0);
  // Only the word at address 0 is the same with and without its address.
  const auto errors = must(device.compare({7, false}));
  EXPECT_EQ(errors.words, (kBytes / 4) - 1);
  EXPECT_EQ(errors.firstOffset, 4);
}

}  // namespace
}  // namespace farrier::testing
