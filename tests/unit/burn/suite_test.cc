#include "burn/suite.h"

#include <limits>

#include "burn/run_command.h"
#include "support/helpers.h"

namespace farrier::testing {
namespace {

constexpr std::size_t kSize = 16;

/// Computes on the host, with whatever defects a test gives it.
struct FakeDevice final : burn::Device {
  [[nodiscard]] std::string id() const override { return "0"; }
  [[nodiscard]] std::string model() const override { return "fake"; }
  [[nodiscard]] std::uint64_t memoryBytes() const override { return 1000; }
  Result<> prepare(std::size_t /*matrixSize*/) override { return prepared; }

  Result<std::vector<float>> multiply(std::span<const float> a, std::span<const float> b) override {
    std::vector<float> c(a.size());
    for (std::size_t i = 0; i < c.size(); ++i) {
      for (std::size_t k = 0; k < kSize; ++k)
        c[i] += a[(i / kSize * kSize) + k] * b[(k * kSize) + (i % kSize)];
    }
    c[(5 * kSize) + 3] += miscount;
    return c;
  }

  Result<std::uint64_t> claimMemory(std::uint64_t bytes) override {
    return std::min(bytes, freeBytes);
  }
  Result<> fill(burn::MemoryPattern /*pattern*/) override { return filled; }
  Result<burn::MemoryErrors> compare(burn::MemoryPattern pattern) override {
    return burn::MemoryErrors{(pattern.constant & stuckBit) == 0 ? 0U : 1U, 0x40};
  }

  Result<> prepared;
  Result<> filled;
  float miscount = 0;
  std::uint32_t stuckBit = 0;
  std::uint64_t freeBytes = 1000;
};

/// The second of two devices, after `damage`.
GpuVerdict verdictAfter(const std::function<void(FakeDevice&)>& damage) {
  auto damaged = std::make_unique<FakeDevice>();
  damage(*damaged);
  burn::Devices devices;
  devices.push_back(std::make_unique<FakeDevice>());
  devices.push_back(std::move(damaged));
  const BurnReport report = burn::runSuite(devices, {"quick", kSize, 0s, 80, 1000}, 7);
  EXPECT_EQ(report.gpus.at(0).verdict, Verdict::Passed);
  EXPECT_EQ(report.verdict, report.gpus.at(1).verdict);
  return report.gpus.at(1);
}

TEST(Burn, OneWrongEntryFailsItsDevice) {
  for (const float error : {1.0F, 0.5F, 1e30F, std::numeric_limits<float>::quiet_NaN()}) {
    const auto gpu = verdictAfter([&](FakeDevice& device) { device.miscount = error; });
    EXPECT_EQ(gpu.verdict, Verdict::Failed);
    EXPECT_EQ(gpu.message, "matrix product 1 was wrong in row 5");
  }
}

TEST(Burn, EveryBitOfMemoryIsTried) {
  for (unsigned bit = 0; bit < 32; ++bit) {
    EXPECT_THAT(verdictAfter([&](FakeDevice& device) { device.stuckBit = 1U << bit; }).message,
                HasSubstr("first at offset 0x40"));
  }
}

TEST(Burn, FailingAtWorkIsFailedButNotStartingIsInconclusive) {
  EXPECT_EQ(verdictAfter([](FakeDevice& device) { device.filled = fail("lost"); }).verdict,
            Verdict::Failed);
  EXPECT_EQ(verdictAfter([](FakeDevice& device) { device.prepared = fail("no compiler"); }).verdict,
            Verdict::Inconclusive);
  EXPECT_EQ(verdictAfter([](FakeDevice& device) { device.freeBytes = 100; }).verdict,
            Verdict::Inconclusive);
}

TEST(Burn, SixtyFourVerdictsFitATerminationMessage) {
  const GpuVerdict gpu{
      "0000:3b:00.0", "model", Verdict::Failed, std::string(100, 'x'), {{"compute"}}};
  const std::string message =
      burn::terminationMessage({Verdict::Failed, "quick", "", std::vector(64, gpu)});
  EXPECT_LE(message.size(), 4096);
  const auto report = fromJson<BurnReport>(json(message).root());
  EXPECT_THAT(report.gpus, SizeIs(64));
  EXPECT_EQ(report.gpus.front().message, gpu.message);
}

}  // namespace
}  // namespace farrier::testing
