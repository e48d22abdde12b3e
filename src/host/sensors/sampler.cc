#include "host/sensors/sampler.h"

#include "base/text.h"
#include "host/amd/gpu.h"
#include "host/gpus.h"
#include "host/intel/gpu.h"
#include "host/knobs.h"
#include "host/memory/cgroup.h"
#include "host/memory/processes.h"
#include "host/node/guest.h"
#include "host/node/nics.h"
#include "host/node/platform.h"
#include "host/nvidia/gpu.h"
#include "host/sensors/pcie.h"

namespace farrier::host {
namespace {

using ReadSource = void (*)(Probe&, const HostSample& previous, HostSample& part);

Job jobFor(std::string name, ReadSource read, const std::shared_ptr<const HostSample>& previous) {
  return {{std::move(name)},
          [read, previous](Probe& probe, HostSample& part) { read(probe, *previous, part); }};
}

void takeInventory(Probe& probe, const HostSample& previous, HostSample& sample) {
  findGpus(probe, previous, sample);
  const bool isGuest = previous.isGuest ? *previous.isGuest : looksLikeGuest(probe);
  sample.isGuest = isGuest;
  for (GpuState& gpu : sample.gpus) {
    const io::Path folder = deviceFolder(probe.root(), gpu.address);
    const GpuState* known = previous.gpu(gpu.address);
    gpu.isVirtual = known != nullptr ? known->isVirtual
                                     : isGuest || isAmdVirtualFunction(gpu) ||
                                           isBehindEmulatedPort(probe, folder);
    gpu.powerDomain = gpu.address;
    gpu.asleep = probe.label(folder / "power/runtime_status").starts_with("suspend");
    const auto version = probe.label(probe.root() / "sys/module" / gpu.driver / "version");
    if (!version.empty()) gpu.driverVersion = version;
  }
}

void readGpu(Probe& probe, Vendor& vendor, const GpuTarget& target, GpuState& gpu,
             std::vector<MemoryHolder>& holders) {
  if (gpu.asleep)
    return probe.note({"its sensors", "it is suspended, and reading them would wake it", true});
  if (gpu.driver == "vfio-pci")
    return probe.note({"its sensors", "it is passed to a virtual machine", true});
  readPcie(probe, target.folder, gpu);
  vendor.read(probe, target, gpu, holders);
  // Each file may be optional, but not all of them. NVML gives its own reason.
  if (!gpu.hasAnyReading() && gpu.vendor != "nvidia")
    probe.note({"any sensor", "none answers; is the driver bound?"});
  for (MemoryHolder& holder : holders) {
    holder.gpu = gpu.address;
    holder.driver = gpu.driver;
    identifyHolder(probe, holder);
  }
}

template <class T>
void append(std::vector<T>& to, std::vector<T>& from) {
  std::ranges::move(from, std::back_inserter(to));
}

void merge(HostSample& sample, HostSample part) {
  append(sample.gpus, part.gpus);
  append(sample.nics, part.nics);
  append(sample.cpus, part.cpus);
  append(sample.holders, part.holders);
  append(sample.dmem, part.dmem);
  append(sample.sources, part.sources);
  sample.hostErrors.merge(part.hostErrors);
  sample.knobs.merge(part.knobs);
  if (part.uptimeSeconds) sample.uptimeSeconds = part.uptimeSeconds;
  if (part.trafficBytes) sample.trafficBytes = part.trafficBytes;
  if (part.search) sample.search = std::move(part.search);
}

// Intel's drivers have no file for the memory in use.
void addMemoryFromCgroups(const HostSample& sample, GpuState& gpu) {
  if (gpu.memoryUsedBytes) return;
  for (const DmemRegion& region : sample.dmem) {
    if (region.gpu() != gpu.address || !region.isVram()) continue;
    const Reading used = region.usedBytes;
    const Reading capacity = region.capacityBytes;
    if (!used || !capacity) continue;
    gpu.memoryUsedBytes = gpu.memoryUsedBytes.value_or(0) + *used;
    gpu.memoryTotalBytes = gpu.memoryTotalBytes.value_or(0) + *capacity;
  }
}

}  // namespace

Vendors allVendors(const Options& options) {
  return {{"amd", amd::makeVendor()},
          {"intel", intel::makeVendor()},
          {"nvidia", nvidia::makeVendor(options)}};
}

void Sampler::sample(io::Task done) {
  workers_.run({jobFor("pci", takeInventory, latest_)},
               [this, everyProcess = std::exchange(searchesEveryProcess_, false),
                done = std::move(done)](std::vector<HostSample> parts) {
                 readDevices(std::move(parts.front()), everyProcess, done);
               });
}

Job Sampler::gpuJob(const GpuState& gpu, double seconds) const {
  return {{"gpu", gpu.address},
          [gpu, seconds, vendor = vendors_.at(gpu.vendor), previous = latest_](Probe& probe,
                                                                               HostSample& part) {
            const GpuTarget target{deviceFolder(probe.root(), gpu.address),
                                   previous->gpu(gpu.address), seconds};
            readGpu(probe, *vendor, target, part.gpus.emplace_back(gpu), part.holders);
          }};
}

void Sampler::readDevices(HostSample inventory, bool everyProcess, io::Task done) {
  const Duration now = loop_.monotonic();
  const double seconds = std::chrono::duration<double>(now - std::exchange(latestAt_, now)).count();
  if (everyProcess) slow_.hurry();
  std::vector<Job> slowJobs = slow_.jobsDue(inventory);
  const std::vector<GpuState> gpus = std::exchange(inventory.gpus, {});
  std::vector<Job> jobs{jobFor("nics", readNics, latest_),
                        jobFor("platform", readPlatform, latest_)};
  for (const GpuState& gpu : gpus) jobs.push_back(gpuJob(gpu, seconds));
  if (watchesKnobs_)
    jobs.push_back(
        {{"clocks"}, [gpus](Probe& probe, HostSample& part) { readKnobs(probe, gpus, part); }});
  // NVML knows its own holders, so a host with only NVIDIA GPUs is spared the search of /proc.
  if (gpus.empty() ||
      std::ranges::any_of(gpus, [](const GpuState& gpu) { return gpu.vendor != "nvidia"; })) {
    jobs.push_back(jobFor("dmem", readDmem, latest_));
    const auto previous = everyProcess ? std::make_shared<const HostSample>() : latest_;
    jobs.push_back({{"processes"}, [gpus, previous](Probe& probe, HostSample& part) {
                      part.gpus = gpus;
                      readProcesses(probe, *previous, part);
                      part.gpus.clear();
                    }});
  }
  append(jobs, slowJobs);

  workers_.run(std::move(jobs), [this, seconds, inventory = std::move(inventory),
                                 done = std::move(done)](std::vector<HostSample> parts) mutable {
    for (HostSample& part : parts) {
      if (!slow_.take(part)) merge(inventory, std::move(part));
    }
    slow_.addTo(inventory);
    for (const auto& [name, vendor] : vendors_) vendor->relate(inventory.gpus);
    for (GpuState& gpu : inventory.gpus) addMemoryFromCgroups(inventory, gpu);
    for (CpuPackage& cpu : inventory.cpus) addDraw(*latest_, seconds, cpu);
    inventory.time = loop_.now();
    latest_ = std::make_shared<HostSample>(std::move(inventory));
    done();
  });
}

}  // namespace farrier::host
