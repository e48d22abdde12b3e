#include "burn/suite.h"

#include <algorithm>
#include <future>

#include "burn/compute_test.h"
#include "burn/memory_test.h"

namespace farrier::burn {
namespace {

void runOnce(Device* device, const Recipe& recipe, std::uint32_t seed, GpuVerdict& gpu) {
  for (const auto& [name, test] :
       {std::pair("compute", &testCompute), std::pair("memory", &testMemory)}) {
    const auto start = std::chrono::steady_clock::now();
    TestResult& result = gpu.tests.emplace_back(test(*device, recipe, seed));
    result.name = name;
    result.seconds = std::chrono::duration<double>(
                         std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start))
                         .count();
  }
  gpu.verdict = overallVerdict(gpu.tests);
}

GpuVerdict testDevice(Device* device, const Recipe& recipe, std::uint32_t seed, Repeats repeats) {
  GpuVerdict gpu{.id = device->id(), .model = device->model()};
  if (const auto prepared = device->prepare(recipe.matrixSize); !prepared) {
    gpu.message = prepared.error().message;
    return gpu;
  }
  for (std::uint32_t done = 0; done < repeats.iterations; ++done) {
    runOnce(device, recipe, seed + done, gpu);
    if (gpu.verdict != Verdict::Passed && !repeats.keepGoing) break;
  }
  if (gpu.verdict != Verdict::Passed) {
    gpu.message = std::ranges::find(gpu.tests, gpu.verdict, &TestResult::verdict)->message;
  }
  return gpu;
}

}  // namespace

BurnReport runSuite(const Devices& devices, const Recipe& recipe, std::uint32_t seed,
                    Repeats repeats) {
  std::vector<std::future<GpuVerdict>> running;
  running.reserve(devices.size());
  for (const auto& device : devices) {
    running.push_back(
        std::async(std::launch::async, testDevice, device.get(), recipe, seed, repeats));
  }
  BurnReport report{.recipe = recipe.name};
  for (auto& gpu : running) report.gpus.push_back(gpu.get());
  report.verdict = overallVerdict(report.gpus);
  if (devices.empty())
    report.message = "no OpenCL device was found; is the vendor's OpenCL runtime installed?";
  return report;
}

}  // namespace farrier::burn
