#include "host/node/platform.h"

#include "base/text.h"
#include "host/sensors/hwmon.h"

namespace farrier::host {
namespace {

void readMemoryErrors(Probe& probe, HostSample& sample) {
  const io::Path edac = probe.root() / "sys/devices/system/edac/mc";
  const auto controllers = Probe::numbered(edac, "mc");
  if (controllers.empty())
    probe.note(edac, {.cause = "no driver monitors host memory", .absent = true});
  for (const io::Path& controller : controllers) {
    const std::string name = controller.filename();
    put(sample.hostErrors, "host_memory_correctable/" + name,
        probe.number(controller / "ce_count", kCount));
    put(sample.hostErrors, "host_memory_uncorrectable/" + name,
        probe.number(controller / "ue_count", kCount));
  }
}

CpuPackage readPackage(Probe& probe, const io::Path& zone, std::string name) {
  CpuPackage cpu{.name = std::move(name),
                 .energyJoules = probe.number(zone / "energy_uj", kMicrojoules),
                 .energyRangeJoules =
                     probe.number(zone / "max_energy_range_uj", kMicrojoules, Need::Optional)};
  for (const std::string constraint : {"constraint_0", "constraint_1"}) {
    const auto watts = [&](const char* suffix) {
      return unlessZero(parseNumber(probe.label(zone / (constraint + suffix))).value_or(0) /
                        kMicrowatts.divisor);
    };
    const std::string kind = probe.label(zone / (constraint + "_name"));
    if (kind == "short_term") cpu.shortTermCapWatts = watts("_power_limit_uw");
    if (kind != "long_term") continue;
    cpu.capWatts = watts("_power_limit_uw");
    cpu.maxWatts = watts("_max_power_uw");
    const io::Path limit = zone / (constraint + "_power_limit_uw");
    if (cpu.capWatts && isWritable(limit) && probe.label(zone / "enabled") != "0")
      cpu.capFile = limit;
  }
  return cpu;
}

}  // namespace

void addDraw(const HostSample& previous, double seconds, CpuPackage& cpu) {
  const CpuPackage* before = findBy(previous.cpus, &CpuPackage::name, cpu.name);
  if (before == nullptr || !before->energyJoules || !cpu.energyJoules) return;
  double joules = *cpu.energyJoules - *before->energyJoules;
  if (joules < 0) joules += cpu.energyRangeJoules.value_or(0);
  cpu.drawWatts = drawFrom(joules, seconds, before->drawWatts);
}

void readPlatform(Probe& probe, const HostSample& /*previous*/, HostSample& sample) {
  sample.uptimeSeconds = parseNumber(split(probe.label(probe.root() / "proc/uptime"), ' ').front());
  readMemoryErrors(probe, sample);
  // A package includes its subzones, and intel-rapl-mmio repeats it.
  for (const io::Path& zone : Probe::entries(probe.root() / "sys/class/powercap")) {
    if (!zone.filename().native().starts_with("intel-rapl:")) continue;
    if (auto name = probe.label(zone / "name"); name.starts_with("package-")) {
      sample.cpus.push_back(readPackage(probe, zone, std::move(name)));
    }
  }
}

}  // namespace farrier::host
