#include "host/amd/gpu.h"

#include "base/text.h"
#include "host/amd/bad_pages.h"
#include "host/amd/gpu_metrics.h"
#include "host/gpus.h"
#include "host/sensors/hwmon.h"
#include "host/sensors/peer_links.h"

namespace farrier::host::amd {
namespace {

constexpr const char* kSecondDie = "second_die";

void readIdentity(Probe& probe, const io::Path& device, GpuState& gpu) {
  if (gpu.model.empty()) gpu.model = probe.label(device / "product_name");
  gpu.serial = realIdentifier(probe.label(device / "serial_number"));
  gpu.uuid = realIdentifier(probe.label(device / "unique_id"));
  gpu.firmware = probe.label(device / "vbios_version");
  if (const auto hive = probe.label(device / "xgmi_hive_info/xgmi_hive_id"); !hive.empty())
    gpu.hive = hive;
  gpu.partitionMode = probe.label(device / "current_compute_partition");
  if (const auto memory = probe.label(device / "current_memory_partition"); !memory.empty())
    gpu.partitionMode += "/" + memory;
}

void readPower(Probe& probe, const io::Path& hwmon, GpuState& gpu) {
  const Reading standard = probe.number(hwmon / "power1_cap_default", kMicrowatts, Need::Optional);
  // The first die of an MI250 reports and limits the whole package.
  if (standard == 0 && (gpu.deviceId == "7408" || gpu.deviceId == "740c")) {
    gpu.tallies[kSecondDie] = 1;
    return;
  }
  Power& power = gpu.power;
  power.defaultWatts = unlessZero(standard);
  power.capWatts = unlessZero(probe.number(hwmon / "power1_cap", kMicrowatts));
  power.maxWatts = unlessZero(probe.number(hwmon / "power1_cap_max", kMicrowatts, Need::Optional));
  if (power.maxWatts)
    power.minWatts = probe.number(hwmon / "power1_cap_min", kMicrowatts, Need::Optional);
  power.controllable = power.capWatts && isWritable(hwmon / "power1_cap") &&
                       (!power.maxWatts || power.minWatts < power.maxWatts);
  power.capFile = hwmon / "power1_cap";
  // After a fatal RAS error the read succeeds, with 0.
  const char* draw = io::exists(hwmon / "power1_average") ? "power1_average" : "power1_input";
  power.drawWatts = unlessZero(probe.number(hwmon / draw, kMicrowatts));
}

void readClocks(Probe& probe, const io::Path& hwmon, GpuState& gpu) {
  constexpr Unit kHertz{1e6, 0, kMegahertz.highest};
  put(gpu.megahertz, "core", probe.number(hwmon / "freq1_input", kHertz, Need::Optional));
  put(gpu.megahertz, "memory", probe.number(hwmon / "freq2_input", kHertz, Need::Optional));
}

std::optional<Readings> parseErrorCounts(std::string_view text) {
  Readings counts;
  put(counts, "ecc_uncorrectable", valueOf(text, "ue:"));
  put(counts, "ecc_correctable", valueOf(text, "ce:"));
  put(counts, "ecc_deferred", valueOf(text, "de:"));
  return counts.size() < 2 ? std::nullopt : std::optional(counts);
}

// A block's file is <block>_err_count, or aca_<block> where the driver uses ACA.
void readRas(Probe& probe, const io::Path& folder, GpuState& gpu) {
  constexpr std::string_view kSuffix = "_err_count";
  for (const io::Path& file : Probe::entries(folder)) {
    const std::string name = file.filename();
    std::string_view block = name;
    if (block.ends_with(kSuffix)) {
      block.remove_suffix(kSuffix.size());
    } else if (!consume(block, "aca_")) {
      continue;
    }
    for (const auto& [kind, count] :
         probe.parsed(file, Need::Expected, parseErrorCounts).value_or(Readings())) {
      gpu.errors[fmt::format("{}/{}", kind, printable(block))] = count;
    }
  }
  gpu.health.merge(readBadPages(probe, folder));
}

/// A GPU counts as throttled if it was so for at least a tenth of the time since the last sample.
void judgeResidency(const GpuState* previous, GpuState& gpu) {
  if (previous == nullptr) return;
  const auto rise = [&](const std::string& name) {
    const Reading before = find(previous->tallies, name);
    const Reading now = find(gpu.tallies, name);
    return before && now >= before ? Reading(now.value_or(0) - *before) : std::nullopt;
  };
  const double ticks = rise("ticks").value_or(0);
  for (const auto& [name, count] : gpu.tallies) {
    const Reading throttled = rise(name);
    if (ticks > 0 && throttled && name.starts_with("ticks/")) {
      markThrottled(gpu, std::string(split(name, '/').at(1)), *throttled >= ticks / 10);
    }
  }
}

void takeMetrics(const Readings& metrics, GpuState& gpu) {
  const auto within = [&](const char* name, Unit unit) {
    const Reading value = find(metrics, name);
    return value <= unit.highest ? value : std::nullopt;
  };
  if (!gpu.busyPercent) gpu.busyPercent = within("busy", kPercent);
  if (gpu.celsius.empty()) {
    put(gpu.celsius, "junction", unlessZero(within("hotspot", kMillidegrees)));
    put(gpu.celsius, "mem", unlessZero(within("memory", kMillidegrees)));
  }
  if (!gpu.tallies.contains(kSecondDie)) {
    if (!gpu.power.drawWatts) gpu.power.drawWatts = unlessZero(within("watts", kMicrowatts));
    gpu.energyJoules = unlessZero(find(metrics, "joules"));
  }
  if (!gpu.errors.contains("pcie_replays"))
    put(gpu.errors, "pcie_replays", find(metrics, "replays"));
  if (!gpu.pcie && metrics.contains("lanes"))
    gpu.pcie = {unlessZero(find(metrics, "gigatransfers")), unlessZero(find(metrics, "lanes"))};

  // Navi 31 says that it is throttled while it is idle.
  const bool idle = gpu.busyPercent && gpu.busyPercent < 5;
  // A virtual function cannot read its links' state. Older drivers report that as down.
  const bool seesLinks = !gpu.isVirtual || !isAmdVirtualFunction(gpu);
  for (const auto& [name, value] : metrics) {
    if (name.starts_with("ticks")) gpu.tallies[name] = value;
    if (name.starts_with("throttled/"))
      markThrottled(gpu, std::string(split(name, '/').back()), value > 0 && !idle);
    if (!name.starts_with("xgmi/") || !seesLinks) continue;
    gpu.links[name] = value;
    gpu.health["xgmi_links_down"] += 1 - value;
  }
}

void readMetrics(Probe& probe, const GpuTarget& target, GpuState& gpu) {
  const io::Path file = target.folder / "gpu_metrics";
  const auto table = probe.bytes(file, Need::Optional);
  if (!table) return;
  const auto metrics = parseGpuMetrics(*table);
  if (!metrics)
    return probe.note(file, {.cause = metrics.error().message, .absent = hasUnknownLayout(*table)});
  takeMetrics(*metrics, gpu);
  judgeResidency(target.previous, gpu);
}

class Amd final : public Vendor {
 public:
  void read(Probe& probe, const GpuTarget& target, GpuState& gpu,
            std::vector<MemoryHolder>& /*holders*/) override {
    const io::Path& device = target.folder;
    readIdentity(probe, device, gpu);
    if (const auto hwmon = findHwmon(probe, device, "amdgpu")) {
      readPower(probe, *hwmon, gpu);
      readTemperatures(probe, *hwmon, gpu);
      readClocks(probe, *hwmon, gpu);
    }
    gpu.busyPercent = probe.number(device / "gpu_busy_percent", kPercent, Need::Optional);
    gpu.memoryBusyPercent = probe.quietNumber(device / "mem_busy_percent");
    gpu.memoryUsedBytes = probe.number(device / "mem_info_vram_used", kCount);
    gpu.memoryTotalBytes = probe.number(device / "mem_info_vram_total", kCount);
    put(gpu.errors, "pcie_replays",
        probe.number(device / "pcie_replay_count", kCount, Need::Optional));
    readRas(probe, device / "ras", gpu);
    readMetrics(probe, target, gpu);
  }

  void relate(std::vector<GpuState>& gpus) const override {
    pairDies(gpus);
    forgetLinksOffByDesign("xgmi_links_down", gpus);
  }

 private:
  /// Gives each second die the first die with its board's serial, or else the next one in order.
  static void pairDies(std::vector<GpuState>& gpus) {
    std::vector<const GpuState*> firstDies;
    for (const GpuState& gpu : gpus) {
      if (gpu.vendor == "amd" && !gpu.tallies.contains(kSecondDie)) firstDies.push_back(&gpu);
    }
    for (GpuState& gpu : gpus) {
      if (!gpu.tallies.contains(kSecondDie)) continue;
      const auto peer = std::ranges::find_if(firstDies, [&](const GpuState* first) {
        return first->deviceId == gpu.deviceId && first->serial == gpu.serial;
      });
      const auto first = peer != firstDies.end()
                             ? peer
                             : std::ranges::find(firstDies, gpu.deviceId, &Gpu::deviceId);
      if (first == firstDies.end()) continue;
      gpu.powerDomain = (*first)->address;
      firstDies.erase(first);
    }
  }
};

}  // namespace

std::shared_ptr<Vendor> makeVendor() {
  return std::make_shared<Amd>();
}

}  // namespace farrier::host::amd
