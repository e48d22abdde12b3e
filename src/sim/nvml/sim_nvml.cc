// The NVML of the simulator's training nodes. Each line of the file that FARRIER_SIM_GPUS names is
// one GPU. The agent takes a function that is missing here as one that an older driver lacks.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "host/nvidia/nvml_abi.h"

namespace {

using namespace farrier::host::nvidia;

struct Readings {
  abi::Utilization busy{};
  unsigned watts = 0;
  unsigned celsius = 0;
  unsigned megahertz = 0;
  std::uint64_t throttleReasons = 0;
};

std::vector<Readings> readGpus() {
  const char* path = std::getenv("FARRIER_SIM_GPUS");
  std::ifstream file(path == nullptr ? "" : path);
  std::vector<Readings> gpus;
  for (Readings gpu; file >> gpu.busy.gpu >> gpu.busy.memory >> gpu.watts >> gpu.celsius >>
                     gpu.megahertz >> gpu.throttleReasons;)
    gpus.push_back(gpu);
  return gpus;
}

/// A device's handle points to its index.
std::array<unsigned, 8> indexes{0, 1, 2, 3, 4, 5, 6, 7};

Readings readingsOf(const unsigned* device) {
  const auto gpus = readGpus();
  return *device < gpus.size() ? gpus[*device] : Readings();
}

template <class T>
int give(T* target, std::type_identity_t<T> value) {
  *target = value;
  return abi::kSuccess;
}

int giveText(char* target, unsigned size, const char* text) {
  std::snprintf(target, size, "%s", text);
  return abi::kSuccess;
}

constexpr unsigned kRatedMilliwatts = 700'000;
constexpr std::uint64_t kMemoryBytes = std::uint64_t{80} << 30U;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): These are NVIDIA's names.
extern "C" {

int nvmlInit_v2() {
  return abi::kSuccess;
}
int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return giveText(version, size, "580.65.06");
}
int nvmlDeviceGetCount_v2(unsigned* count) {
  return give(count, static_cast<unsigned>(readGpus().size()));
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, unsigned** device) {
  return give(device, &indexes.at(index));
}
int nvmlDeviceGetPciInfo_v3(const unsigned* device, abi::PciInfo* pci) {
  return give(pci, {.bus = 0x1b + (0x10 * *device)});
}
int nvmlDeviceGetName(const unsigned* /*device*/, char* name, unsigned size) {
  return giveText(name, size, "Simulated H100");
}
int nvmlDeviceGetPowerUsage(const unsigned* device, unsigned* milliwatts) {
  return give(milliwatts, readingsOf(device).watts * 1000);
}
int nvmlDeviceGetEnforcedPowerLimit(const unsigned* /*device*/, unsigned* milliwatts) {
  return give(milliwatts, kRatedMilliwatts);
}
int nvmlDeviceGetPowerManagementDefaultLimit(const unsigned* /*device*/, unsigned* milliwatts) {
  return give(milliwatts, kRatedMilliwatts);
}
int nvmlDeviceGetTemperature(const unsigned* device, int /*sensor*/, unsigned* celsius) {
  return give(celsius, readingsOf(device).celsius);
}
int nvmlDeviceGetClockInfo(const unsigned* device, int clock, unsigned* megahertz) {
  return clock == 1 ? give(megahertz, readingsOf(device).megahertz) : abi::kNotSupported;
}
int nvmlDeviceGetUtilizationRates(const unsigned* device, abi::Utilization* busy) {
  return give(busy, readingsOf(device).busy);
}
int nvmlDeviceGetMemoryInfo(const unsigned* device, abi::Memory* memory) {
  const std::uint64_t used = readingsOf(device).busy.gpu > 0 ? kMemoryBytes / 4 * 3 : 0;
  return give(memory, {kMemoryBytes, kMemoryBytes - used, used});
}
int nvmlDeviceGetCurrentClocksEventReasons(const unsigned* device, std::uint64_t* reasons) {
  return give(reasons, readingsOf(device).throttleReasons);
}
int nvmlDeviceGetComputeRunningProcesses_v3(const unsigned* /*device*/, unsigned* count,
                                            abi::Process* /*processes*/) {
  return give(count, 0);
}
}
// NOLINTEND(readability-identifier-naming)
