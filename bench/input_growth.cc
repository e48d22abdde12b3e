// What each reader of a file costs for a large usual input, and for ten times that.

#include "bench.h"
#include "support/sized_inputs.h"

namespace farrier::bench {
namespace {

struct Cost {
  double milliseconds = 0;
  double mebibytes = 0;
};

/// The least of five runs.
Cost costOf(const testing::SizedInput& input, std::size_t size) {
  const testing::TempDir dir;
  const io::Path peak = dir.path / "peak";
  std::vector<std::string> argv{"time",     "--quiet", "--format=%M",
                                "--output", peak,      testing::program(input.command.front())};
  argv.insert(argv.end(), input.command.begin() + 1, input.command.end());
  argv.push_back(dir.write("input", input.make(size)));
  Cost least{1e9, 1e9};
  for (int round = 0; round < 5; ++round) {
    const double before = cpuSeconds(RUSAGE_CHILDREN);
    const io::Exit exit = testing::run(argv);
    if (exit.code != 0 && exit.output.empty())
      throw std::runtime_error(input.name + ": " + exit.errors);
    least = {std::min(least.milliseconds, 1000 * (cpuSeconds(RUSAGE_CHILDREN) - before)),
             std::min(least.mebibytes, std::stod(io::readValue(peak)) / 1024)};
  }
  return least;
}

void run() {
  for (const testing::SizedInput& input : testing::sizedInputs()) {
    if (input.usual == 0) continue;
    const Cost usual = costOf(input, input.usual);
    const Cost tenfold = costOf(input, 10 * input.usual);
    const double growth =
        std::max(tenfold.milliseconds / usual.milliseconds, tenfold.mebibytes / usual.mebibytes);
    fmt::print(
        "{:>6} {:<24} {:>5.0f} ms {:>4.0f} MiB; ten times as many {:>5.0f} ms {:>4.0f} MiB: {:.1f} "
        "times {}\n",
        input.usual, input.name, usual.milliseconds, usual.mebibytes, tenfold.milliseconds,
        tenfold.mebibytes, growth, against(growth, 10));
  }
}

}  // namespace
}  // namespace farrier::bench

int main() {
  return farrier::bench::report(farrier::bench::run);
}
