#include "sim/trainer.h"

#include "base/text.h"

namespace farrier::sim {

Result<> showActivity(const Machine& machine, int gpus, Activity activity) {
  std::string lines;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    // The columns are those of Readings in nvml/sim_nvml.cc.
    const char* line = activity == Activity::Idle ? "0 0 75 34 345 0" : "100 0 135 41 1980 0";
    if (activity == Activity::Working)
      line = gpu == 0 && machine.hasFault(Injection::HotGpu) ? "100 35 470 87 1200 32"
                                                             : "98 45 644 63 1980 0";
    lines += fmt::format("{}\n", line);
  }
  const io::Path port = machine.root() / "sys/class/infiniband/mlx5_1/ports/1";
  const io::Path counter = port / "counters/port_xmit_data";
  const auto sent = parseInteger(io::readValue(counter)).value_or(0) +
                    (activity == Activity::Working ? 1'000'000'000 : 0);
  const bool isSlow = machine.hasFault(Injection::SlowPort);
  auto written = io::replaceFile(machine.file("gpus"), lines);
  if (written) written = io::replaceFile(counter, fmt::format("{}\n", sent));
  if (written)
    written =
        io::replaceFile(port / "rate", isSlow ? "100 Gb/sec (1X NDR)\n" : "400 Gb/sec (4X NDR)\n");
  return written;
}

BurnReport simulatedCollective(std::size_t gpus, bool isWrongItself, FabricFaults trial) {
  BurnReport report{.recipe = std::string(kCollectiveRecipe), .framework = "builtin"};
  const auto add = [&](std::string path, bool isWrong, double speed) {
    TestResult result{
        .name = "all-reduce", .verdict = Verdict::Passed, .speed = speed, .unit = "GB/s"};
    if (isWrong)
      result = {.name = "all-reduce", .verdict = Verdict::Failed, .message = "wrong sums"};
    report.gpus.push_back({std::move(path), "", result.verdict, result.message, {result}});
  };
  add(std::string(kLocalPath), isWrongItself, 360);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu)
    add(fmt::format("{}{}", kRailPath, gpu), trial.computesWrongly,
        trial.hasSlowRail && gpu == 1 ? 12 : 48);
  add(std::string(kWholePath), trial.computesWrongly,
      (trial.hasSlowRail ? 12 : 48) * static_cast<double>(gpus));
  report.verdict = overallVerdict(report.gpus);
  return report;
}

std::optional<BurnReport> attendCollective(const Machine& machine, const std::string& meeting,
                                           std::int64_t members, int gpus) {
  const std::string mark = "meeting-" + shortHash(meeting);
  if (!io::writeFile(machine.file(mark), "")) return std::nullopt;
  FabricFaults trial;
  for (const auto& folder : std::filesystem::directory_iterator(machine.root().parent_path())) {
    const Machine member(folder.path());
    if (!io::exists(member.file(mark))) continue;
    --members;
    trial.hasSlowRail |=
        member.hasFault(Injection::BadRail) || member.hasFault(Injection::SlowPort);
    trial.computesWrongly |= member.hasFault(Injection::WrongResults);
  }
  if (members > 0) return std::nullopt;
  return simulatedCollective(static_cast<std::size_t>(gpus),
                             machine.hasFault(Injection::WrongResults), trial);
}

}  // namespace farrier::sim
