#include "burn/run_command.h"

#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "io/file.h"

namespace farrier::burn {
namespace {

void printJson(const BurnReport& report) {
  Json json = toJson(report);
  json.emplace("gpus", Json::array());
  for (Json& gpu : json["gpus"]) gpu.emplace("tests", Json::array());
  fmt::print("{}\n", dump(json));
}

void printText(const BurnReport& report) {
  for (const GpuVerdict& gpu : report.gpus) {
    fmt::print("Device {} ({}): {}\n", gpu.id, gpu.model, nameOf(gpu.verdict));
    if (gpu.tests.empty()) fmt::print("  {}\n", gpu.message);
    for (const TestResult& test : gpu.tests) {
      fmt::print("  {:<8} {:<12} {:>5.1f}s  {}\n", test.name, nameOf(test.verdict), test.seconds,
                 test.message);
    }
  }
  fmt::print("{}{}{}\n", nameOf(report.verdict), report.message.empty() ? "" : ": ",
             report.message);
}

}  // namespace

std::string terminationMessage(BurnReport report) {
  constexpr std::size_t kMaxBytes = 4096;
  const auto text = [&] { return dump(toJson(report)); };
  if (text().size() <= kMaxBytes) return text();
  for (GpuVerdict& gpu : report.gpus)
    gpu = {.id = gpu.id, .verdict = gpu.verdict, .message = gpu.message};
  for (auto gpu = report.gpus.rbegin(); gpu != report.gpus.rend() && text().size() > kMaxBytes;
       ++gpu) {
    gpu->message.clear();
  }
  return text();
}

Result<int> runCommand(const RunOptions& options) {
  const auto recipe = findRecipe(options.recipe, options.deviceType);
  if (!recipe) return std::unexpected(recipe.error());
  Devices devices = findOpenClDevices(options.deviceType);
  std::erase_if(devices, [&](const auto& device) {
    return !options.gpus.empty() && !contains(options.gpus, device->id());
  });
  BurnReport report = runSuite(devices, *recipe, std::random_device{}(), options.repeats);
  for (const std::string& id : options.gpus) {
    if (findBy(report.gpus, &GpuVerdict::id, id) != nullptr) continue;
    report.gpus.push_back({.id = printable(id), .message = "OpenCL has no such device"});
    report.verdict = overallVerdict(report.gpus);
  }
  options.json ? printJson(report) : printText(report);
  if (!options.terminationLog.empty()) {
    const auto written = io::writeFile(options.terminationLog, terminationMessage(report));
    if (!written) return std::unexpected(written.error());
  }
  if (report.verdict == Verdict::Inconclusive) return 2;
  return report.verdict == Verdict::Passed ? 0 : 1;
}

}  // namespace farrier::burn
