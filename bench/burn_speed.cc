// What verifying costs farrier-burn, on one OpenCL CPU device, and how it behaves on two.

#include <re2/re2.h>

#include <csignal>

#include "base/text.h"
#include "bench.h"
#include "burn/device/backends.h"
#include "burn/load/loads.h"
#include "burn/load/operands.h"
#include "support/monitoring.h"

namespace farrier::bench {
namespace {

using burn::Clock;

constexpr int kRounds = 7;
constexpr Duration kEach = 3s;

double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double speedIn(const burn::Outcome& outcome) {
  const TestResult& result = outcome.results.at(0);
  if (!result.speed) throw std::runtime_error(result.message);
  return *result.speed;
}

/// The same BLAS call on the same kind of matrices, with nothing else, in TFLOPS.
double bareLoop(burn::Device& device) {
  const burn::Shape shape = device.sizes().shape;
  const auto encodings = must(device.prepare(burn::Format::Fp32, shape));
  const auto a = must(device.allocate(shape.m * shape.k * sizeof(float)));
  const auto b = must(device.allocate(shape.n * shape.k * sizeof(float)));
  const auto c = must(device.allocate(shape.m * shape.n * sizeof(float)));
  const burn::Operands operands(device, a, b, burn::Format::Fp32, encodings, shape, 1, 0);
  constexpr int kAtOnce = 32;
  burn::Speedometer speed;
  for (const auto end = Clock::now() + kEach; !speed.hasEnough() || Clock::now() < end;) {
    speed.start();
    for (int i = 0; i < kAtOnce; ++i) device.multiply(a, b, c, 1);
    must(device.finish());
    speed.stop(2.0 * kAtOnce * static_cast<double>(shape.m * shape.n * shape.k));
  }
  return speed.perSecond() / 1e12;
}

/// The best of its vector widths, in GB/s.
double clpeak() {
  static const RE2 kFigure(R"(float\d* *: *([\d.]+))");
  const auto output =
      must(io::run({.argv = {"clpeak", "--global-bandwidth"}, .timeout = 10min})).output;
  double best = 0;
  re2::StringPiece rest(output);
  for (double figure = 0; RE2::FindAndConsume(&rest, kFigure, &figure);)
    best = std::max(best, figure);
  if (best == 0) throw std::runtime_error("clpeak measured nothing: " + output);
  return best;
}

/// In turns, so that both meet the same noise.
void compare(std::string_view what, std::string_view unit, std::string_view rival,
             const std::function<double()>& ours, const std::function<double()>& theirs) {
  std::vector<double> mine;
  std::vector<double> others;
  for (int round = 0; round < kRounds; ++round) {
    mine.push_back(ours());
    others.push_back(theirs());
  }
  const double share = 100 * percentile(mine, 50) / percentile(others, 50);
  fmt::print("{}: {:.1f} {} against {:.1f} for {}, {:.0f} % (target 90: {})\n", what,
             percentile(mine, 50), unit, percentile(others, 50), rival, share,
             share >= 90 ? "met" : "missed");
}

/// clpeak reads 512 MiB of a CPU device, where the suite's token share could sit in a cache.
void compareSpeeds() {
  const burn::DeviceInfo info = must(burn::listDevices(burn::Backend::OpenCl, true)).at(0);
  const auto device = must(burn::openDevice(info));
  const burn::Task task{.load = burn::Load::Compute, .milliseconds = kEach.count()};
  compare(
      "Checked fp32 compute", "GFLOPS", "a bare loop",
      [&] { return 1000 * speedIn(burn::loadCompute(*device, task, burn::Pace(task))); },
      [&] { return 1000 * bareLoop(*device); });
  compare(
      "Verified memory reads", "GB/s", "clpeak",
      [&] {
        return speedIn(
            burn::readAtFullSpeed(*device, 512 * burn::kMebibyte, task, burn::Pace(task)));
      },
      clpeak);
}

io::Command twoDevices(const std::string& duration) {
  return {.argv = {testing::program("farrier-burn"), "run", "--recipe=quick", "--device-type=cpu",
                   "--duration=" + duration, "-o", "json"},
          .environment = {{"POCL_DEVICES", "pthread pthread"}},
          .timeout = 10min};
}

void countFalseAlarms() {
  int alarms = 0;
  for (int run = 0; run < 100; ++run) {
    const io::Exit exit = must(io::run(twoDevices("300ms")));
    if (exit.code == 0 && !exit.output.contains("\"outlier\"")) continue;
    ++alarms;
    fmt::print("{}", exit.output);
  }
  fmt::print("False alarms in 100 clean runs on two devices: {} {}\n", alarms, against(alarms, 0));
}

void timeQuickAndSigterm() {
  const auto began = Clock::now();
  must(io::run(twoDevices("32s")));
  fmt::print("The recipe quick: {:.0f} s {}\n", secondsSince(began),
             against(secondsSince(began), 60));
  double slowest = 0;
  for (int run = 0; run < 10; ++run) {
    const testing::TempDir dir;
    auto child = must(io::Child::start(twoDevices("1h"), dir.path / "log"));
    testing::eventually("the load",
                        [&] { return io::readValue(dir.path / "log").contains("compute"); });
    const auto signalled = Clock::now();
    child.stop(SIGTERM);
    slowest = std::max(slowest, secondsSince(signalled));
  }
  fmt::print("SIGTERM to exit, slowest of 10: {:.3f} s {}\n", slowest, against(slowest, 1));
}

void measure() {
  compareSpeeds();
  countFalseAlarms();
  timeQuickAndSigterm();
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::measure);
}
