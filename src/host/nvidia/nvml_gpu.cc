// One GPU's state, through NVML.

#include <bit>

#include "base/text.h"
#include "host/nvidia/nvml.h"
#include "host/sensors/vendor.h"

namespace farrier::host::nvidia {
namespace {

/// For the fields that are never negative. A narrow value leaves the rest of its bits undefined.
Reading readingIn(const abi::FieldValue& value) {
  constexpr int kDouble = 0;
  constexpr std::array kWideIntegers{2, 3, 4};
  if (value.status != abi::kSuccess) return std::nullopt;
  if (value.type == kDouble) return std::bit_cast<double>(value.bits);
  return static_cast<double>(
      contains(kWideIntegers, value.type) ? value.bits : static_cast<std::uint32_t>(value.bits));
}

class Reader {
 public:
  Reader(const Nvml& nvml, abi::Device device, ReadInProgress& progress,
         const std::set<std::string>& hanging)
      : nvml_(nvml), device_(device), progress_(progress), hanging_(hanging) {}

  /// Calls nvmlDevice<name>, and notes a failure that is more than "this GPU has none".
  template <class... Arguments>
  bool call(const std::string& name, Arguments... arguments) {
    const std::string function = "nvmlDevice" + name;
    if (hanging_.contains(function) || !progress_.enter(function)) {
      note({function, "the call hangs"});
      return false;
    }
    const int status = nvml_.call(function, device_, arguments...);
    progress_.leave();
    if (status == abi::kGpuIsLost) gpu.health["gpu_missing"] = 1;
    if (status == abi::kResetRequired) gpu.health["reset_needed"] = 1;
    constexpr std::array kUnremarkable{abi::kSuccess, abi::kNotSupported, abi::kFunctionNotFound,
                                       abi::kInvalidArgument, abi::kVersionMismatch};
    if (!contains(kUnremarkable, status))
      note({function, describeStatus(status), false, status == abi::kNoPermission});
    return status == abi::kSuccess;
  }

  template <class T = unsigned, class... Arguments>
  Reading number(const std::string& name, double divisor, Arguments... arguments) {
    T value = 0;
    return call(name, arguments..., &value) ? Reading(static_cast<double>(value) / divisor)
                                            : std::nullopt;
  }

  std::string text(const std::string& name) {
    abi::Text value{};
    return call(name, value.data(), unsigned{value.size() - 1}) ? printable(value.data()) : "";
  }

  /// The field's value for each scope, all from one call.
  std::vector<Reading> fields(unsigned id, const std::vector<unsigned>& scopes) {
    std::vector<abi::FieldValue> values;
    values.reserve(scopes.size());
    for (const unsigned scope : scopes)
      values.push_back({.field = id, .scope = scope, .status = abi::kNotSupported});
    std::vector<Reading> readings(values.size());
    if (!values.empty() && call("GetFieldValues", static_cast<int>(values.size()), values.data()))
      std::ranges::transform(values, readings.begin(), readingIn);
    return readings;
  }

  Reading field(unsigned id) { return fields(id, {0}).front(); }

  std::optional<std::vector<abi::Device>> instances() {
    const std::string what = "the list of MIG instances";
    if (hanging_.contains(what) || !progress_.enter(what)) {
      note({what, "the call hangs"});
      return std::nullopt;
    }
    auto found = migInstances(nvml_, device_);
    progress_.leave();
    return found;
  }

  void note(Unreadable why) {
    if (std::ranges::find(notes, why.what, &Unreadable::what) == notes.end())
      notes.push_back(std::move(why));
  }

  GpuState gpu;
  std::vector<Unreadable> notes;

 private:
  const Nvml& nvml_;
  abi::Device device_;
  ReadInProgress& progress_;
  const std::set<std::string>& hanging_;
};

void readIdentity(Reader& nvml) {
  GpuState& gpu = nvml.gpu;
  gpu.model = nvml.text("GetName");
  gpu.uuid = realIdentifier(nvml.text("GetUUID"));
  gpu.serial = realIdentifier(nvml.text("GetSerial"));
  gpu.firmware = nvml.text("GetVbiosVersion");
  if (const auto instances = nvml.instances()) {
    gpu.partitionMode = "MIG";
    gpu.partitions = static_cast<double>(instances->size());
  }
}

void readPower(Reader& nvml) {
  Power& power = nvml.gpu.power;
  power.drawWatts = unlessZero(nvml.number("GetPowerUsage", 1000));
  // The enforced limit is lower than the one set where the BMC imposes its own.
  power.capWatts = unlessZero(nvml.number("GetEnforcedPowerLimit", 1000));
  power.setWatts = unlessZero(nvml.number("GetPowerManagementLimit", 1000));
  if (!power.capWatts) power.capWatts = power.setWatts;
  power.defaultWatts = unlessZero(nvml.number("GetPowerManagementDefaultLimit", 1000));
  unsigned lowest = 0;
  unsigned highest = 0;
  if (nvml.call("GetPowerManagementLimitConstraints", &lowest, &highest) && highest > 0) {
    power.minWatts = lowest / 1000.0;
    power.maxWatts = highest / 1000.0;
    power.controllable = lowest < highest;
  }
  nvml.gpu.energyJoules = nvml.number<std::uint64_t>("GetTotalEnergyConsumption", 1000);
}

void readHeat(Reader& nvml) {
  GpuState& gpu = nvml.gpu;
  for (const auto& [sensor, celsius] :
       {std::pair("gpu", nvml.number("GetTemperature", 1, 0)),
        std::pair("mem", nvml.field(abi::kMemoryTemperatureField))}) {
    if (celsius <= kMillidegrees.highest) {
      put(gpu.celsius, sensor, unlessZero(celsius));
    } else {
      nvml.note({fmt::format("the {} temperature", sensor),
                 fmt::format("{} is out of range, and was discarded", celsius.value_or(0))});
    }
  }
  constexpr int kSlowdown = 1;
  const Reading limit = unlessZero(nvml.number("GetTemperatureThreshold", 1, kSlowdown));
  if (limit && gpu.celsius.contains("gpu"))
    gpu.health["celsius_over_critical"] = gpu.celsius["gpu"] - *limit;
}

void readActivity(Reader& nvml) {
  GpuState& gpu = nvml.gpu;
  put(gpu.megahertz, "core", nvml.number("GetClockInfo", 1, 1));
  put(gpu.megahertz, "memory", nvml.number("GetClockInfo", 1, 2));
  if (abi::Utilization busy{}; nvml.call("GetUtilizationRates", &busy)) {
    gpu.busyPercent = busy.gpu;
    gpu.memoryBusyPercent = busy.memory;
  }
  if (abi::Memory memory{}; nvml.call("GetMemoryInfo", &memory)) {
    gpu.memoryUsedBytes = static_cast<double>(memory.used);
    gpu.memoryTotalBytes = static_cast<double>(memory.total);
  }
  std::uint64_t reasons = 0;
  if (!nvml.call("GetCurrentClocksEventReasons", &reasons) &&
      !nvml.call("GetCurrentClocksThrottleReasons", &reasons))
    return;
  markThrottled(gpu, "power", (reasons & 0x04U) != 0);
  markThrottled(gpu, "thermal", (reasons & 0x60U) != 0);
  // The power brake is the platform's signal to slow down, as PROCHOT is.
  markThrottled(gpu, "prochot", (reasons & 0x80U) != 0);
  markThrottled(gpu, "other", (reasons & 0xc8U) == 0x08U);
}

void readMemoryHealth(Reader& nvml) {
  GpuState& gpu = nvml.gpu;
  constexpr int kSinceDriverLoad = 0;
  put(gpu.errors, "ecc_correctable",
      nvml.number<std::uint64_t>("GetTotalEccErrors", 1, 0, kSinceDriverLoad));
  put(gpu.errors, "ecc_uncorrectable",
      nvml.number<std::uint64_t>("GetTotalEccErrors", 1, 1, kSinceDriverLoad));
  put(gpu.errors, "pcie_replays", nvml.number("GetPcieReplayCounter", 1));
  std::array<unsigned, 4> rows{};
  if (nvml.call("GetRemappedRows", rows.data(), &rows[1], &rows[2], &rows[3])) {
    gpu.health["rows_remapped"] = rows[0] + rows[1];
    gpu.health["remap_pending"] = rows[2];
    gpu.health["remap_failed"] = rows[3];
  }
  if (abi::SramStatus sram{.version = abi::versionOf<abi::SramStatus>(1)};
      nvml.call("GetSramEccErrorStatus", &sram)) {
    gpu.health["sram_worn_out"] = sram.thresholdExceeded;
  }
}

void readRecoveryAction(Reader& nvml) {
  const Reading action = nvml.field(abi::kRecoveryActionField);
  if (!action) return;
  nvml.gpu.health.try_emplace("reset_needed", action == 1 || action == 4 ? 1 : 0);
  nvml.gpu.health["reboot_needed"] = action == 2 ? 1 : 0;
}

/// As NVIDIA's node label nvidia.com/gpu.clique has it.
std::string cliqueOf(const abi::FabricInfo& fabric) {
  std::string text;
  for (std::size_t i = 0; const std::uint8_t byte : fabric.cluster) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", byte);
    ++i;
  }
  return fmt::format("{}.{}", text, fabric.clique);
}

// Each item of the mask is 0 where the driver does not know it, and then gives no reading.
void takeFabricHealth(const abi::FabricInfo& fabric, Readings& health) {
  constexpr std::uint8_t kUnhealthy = 2;
  constexpr std::uint8_t kLimitedCapacity = 3;
  const auto flagAt = [&](unsigned shift) -> Reading {
    const unsigned item = (fabric.healthMask >> shift) & 0x3U;
    if (item != 1 && item != 2) return std::nullopt;
    return item == 1 ? 1 : 0;
  };
  health["fabric_failed"] = fabric.status != 0 || fabric.summary == kUnhealthy ? 1 : 0;
  Reading limited;
  if (fabric.summary != 0) limited = fabric.summary == kLimitedCapacity ? 1 : 0;
  put(health, "fabric_degraded", std::max(flagAt(0), limited));
  put(health, "fabric_recovering", std::max(flagAt(2), flagAt(6)));
  put(health, "fabric_route_unhealthy", flagAt(4));
  // Here 1 is a correct configuration, and each higher value names a mistake.
  if (const unsigned configuration = (fabric.healthMask >> 8U) & 0xfU; configuration != 0)
    health["fabric_misconfigured"] = configuration == 1 ? 0 : 1;
}

/// Returns whether the fabric manager has yet to finish, in which case links may rightly be down.
bool readFabric(Reader& nvml) {
  constexpr std::uint8_t kDone = 3;
  constexpr unsigned kVersion2 = unsigned{offsetof(abi::FabricInfo, summary)} | (2U << 24U);
  for (const unsigned version : {abi::versionOf<abi::FabricInfo>(3), kVersion2}) {
    abi::FabricInfo fabric{.version = version};
    if (!nvml.call("GetGpuFabricInfoV", &fabric)) continue;
    if (fabric.state == 0) return false;
    nvml.gpu.health["fabric_not_ready"] = fabric.state == kDone ? 0 : 1;
    if (fabric.state != kDone) return true;
    takeFabricHealth(fabric, nvml.gpu.health);
    if (fabric.status == abi::kSuccess) nvml.gpu.clique = cliqueOf(fabric);
    return false;
  }
  return false;
}

// Blackwell has no CRC counter. It counts damaged packets and symbols instead, and how often a link
// had to be trained again.
void readBlackwellCounters(Reader& nvml, const std::vector<unsigned>& links) {
  Readings& errors = nvml.gpu.errors;
  for (const auto& [id, kind] : {std::pair(abi::kLinkReceiveErrorsField, "nvlink_errors/packets"),
                                 {abi::kLinkEffectiveErrorsField, "nvlink_errors/effective"},
                                 {abi::kLinkSymbolErrorsField, "nvlink_errors/symbols"},
                                 {abi::kLinkRecoveriesField, "nvlink_recoveries"}}) {
    const auto counts = nvml.fields(id, links);
    // A sum that leaves out a link would fall, and later seem to rise.
    if (contains(counts, Reading())) continue;
    for (const Reading count : counts) errors[kind] += count.value_or(0);
  }
}

void readLinks(Reader& nvml) {
  constexpr unsigned kMaxLinks = 36;
  constexpr int kFlitCrc = 2;
  constexpr double kAsleep = 2;
  GpuState& gpu = nvml.gpu;
  const bool training = readFabric(nvml);
  std::vector<unsigned> listed;
  double down = 0;
  bool countsCrc = false;
  for (unsigned link = 0; link < kMaxLinks; ++link) {
    const Reading state = nvml.number("GetNvLinkState", 1, link);
    if (!state) continue;
    listed.push_back(link);
    // An idle link may sleep to save power, and wakes for traffic.
    const bool isUp = state == 1 || nvml.fields(abi::kLinkStateField, {link}).front() == kAsleep;
    gpu.links[fmt::format("nvlink/{}", link)] = isUp ? 1 : 0;
    down += isUp ? 0 : 1;
    if (state != 1) continue;
    const Reading crc = nvml.number<std::uint64_t>("GetNvLinkErrorCounter", 1, link, kFlitCrc);
    put(gpu.errors, fmt::format("nvlink_crc/{}", link), crc);
    countsCrc = countsCrc || crc.has_value();
  }
  const bool allDown = down == static_cast<double>(listed.size());
  if (!countsCrc && !allDown) readBlackwellCounters(nvml, listed);
  if (down > 0) gpu.isVirtual = nvml.number("GetVirtualizationMode", 1) > 0;
  const bool offForMig = allDown && gpu.partitionMode == "MIG";
  if (!listed.empty() && !training && !offForMig) gpu.health["nvlinks_down"] = down;
}

std::vector<MemoryHolder> readHolders(Reader& nvml) {
  std::map<unsigned, std::uint64_t> bytesByPid;
  for (const char* name : {"GetComputeRunningProcesses_v3", "GetGraphicsRunningProcesses_v3"}) {
    std::vector<abi::Process> processes(1024);
    auto count = static_cast<unsigned>(processes.size());
    if (!nvml.call(name, &count, processes.data())) continue;
    processes.resize(std::min<std::size_t>(count, processes.size()));
    // A process that both computes and draws is in both lists, with the same memory.
    for (const abi::Process& process : processes) {
      if (process.usedBytes != ~std::uint64_t{0}) bytesByPid[process.pid] = process.usedBytes;
    }
  }
  std::vector<MemoryHolder> holders;
  holders.reserve(bytesByPid.size());
  for (const auto& [pid, bytes] : bytesByPid)
    holders.push_back({.pid = pid, .vramBytes = static_cast<double>(bytes)});
  return holders;
}

}  // namespace

HostSample readGpu(const Nvml& nvml, abi::Device device, ReadInProgress& progress,
                   const std::set<std::string>& hanging) {
  Reader reader(nvml, device, progress, hanging);
  for (const auto read : {readIdentity, readPower, readHeat, readActivity, readMemoryHealth,
                          readRecoveryAction, readLinks}) {
    read(reader);
  }
  HostSample sample{.holders = readHolders(reader)};
  if (abi::Text version{}; nvml.call("nvmlSystemGetDriverVersion", version.data(),
                                     unsigned{version.size() - 1}) == abi::kSuccess) {
    reader.gpu.driverVersion = printable(version.data());
  }
  if (reader.gpu.hasAnyReading()) reader.gpu.health.try_emplace("reset_needed", 0);
  sample.gpus.push_back(std::move(reader.gpu));
  sample.sources.push_back({.unreadable = std::move(reader.notes)});
  return sample;
}

}  // namespace farrier::host::nvidia
