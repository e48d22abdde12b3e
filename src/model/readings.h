#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/node_report.h"

/// What a host's sensors say at one moment. What is unknown is absent, and never zero.
namespace farrier {

using Reading = std::optional<double>;
using Readings = std::map<std::string, double>;

inline void put(Readings& readings, const std::string& name, Reading value) {
  if (value) readings[name] = *value;
}

inline Reading find(const Readings& readings, const std::string& name) {
  const auto found = readings.find(name);
  return found == readings.end() ? Reading() : found->second;
}

/// A reading that could not be taken.
struct Unreadable {
  /// A file under the host root, or a library call.
  std::string what;
  std::string cause;
  /// The hardware or the driver does not offer it, so nothing has gone wrong.
  bool absent = false;
  bool needsRoot = false;
};

/// One source that is read separately, such as "gpu" with its address, "nics" or "processes".
struct SourceState {
  std::string name;
  std::string gpu;
  std::vector<Unreadable> unreadable;

  [[nodiscard]] bool isGood() const { return std::ranges::all_of(unreadable, &Unreadable::absent); }
};

struct Power {
  Reading capWatts;
  Reading minWatts;
  Reading maxWatts;
  Reading defaultWatts;
  Reading drawWatts;
  bool controllable = false;
  /// This is given where the limit that was set can differ from the limit in force.
  Reading setWatts;
  /// A new limit is written here, in microwatts. It is empty if NVML sets the limit.
  std::string capFile;
};

struct PcieLink {
  Reading gigatransfers;
  Reading lanes;
  /// The most that both ends allow, or only the GPU's end where the slot cannot be seen.
  Reading bestGigatransfers;
  Reading bestLanes;
  bool slotIsKnown = false;
};

/// One GT, the unit that an Intel GPU clocks and throttles.
struct GtState {
  std::string tile;
  std::string name;
  Reading megahertz;
  Reading throttled;
  /// The reasons have the driver's own names.
  Readings reasons;
};

struct GpuState : Gpu {
  std::string card;
  /// The host's folder with the driver's libraries, where it has any.
  std::string driverFolder;
  /// The GPU is suspended. It is not read, because reading would wake it.
  bool asleep = false;
  /// The GPU belongs to a virtual machine, which sees neither its real slot nor all of its board.
  bool isVirtual = false;

  Power power;
  /// The address of the GPU whose power reading and cap cover this one.
  std::string powerDomain;
  Reading energyJoules;
  Reading busyPercent;
  /// The share of the time in which the GPU's memory is read or written.
  Reading memoryBusyPercent;
  Reading memoryUsedBytes;
  Reading memoryTotalBytes;
  Readings celsius;
  Readings megahertz;
  /// The value is 0 or 1 for each of power, thermal, prochot and other.
  Readings throttled;
  std::vector<GtState> gts;

  /// Counters that only grow, named "kind" or "kind/part", such as "ecc_uncorrectable/umc".
  Readings errors;
  /// Levels and flags for the sensor rules, such as "remap_failed".
  Readings health;
  std::optional<PcieLink> pcie;
  /// The keys are such as "nvlink/3" or "xgmi/3". The value is 1 if the link is up.
  Readings links;
  /// The NVLink partition that it has joined, as "CLUSTER-UUID.CLIQUE-ID".
  std::string clique;

  /// Such as "CPX/NPS4" or "MIG".
  std::string partitionMode;
  Reading partitions;

  /// These raw counts are useful only when they are compared with those of the next sample.
  Readings tallies;

  [[nodiscard]] bool hasAnyReading() const {
    return power.capWatts || power.drawWatts || energyJoules || memoryUsedBytes ||
           !celsius.empty() || !gts.empty();
  }
};

struct NicPort {
  /// "mlx5_0/1".
  std::string name;
  std::string address;
  std::string linkLayer;
  std::string state;
  Reading up;
  Reading gigabits;
  Readings errors;
  std::string firmware;
  /// An Ethernet port's network device; empty while a pod has that.
  std::string interface;
  /// That network device is turned off, so the state says nothing about the link.
  bool isTurnedOff = false;
  /// That network device has appeared or gone since the last sample, which takes the link down.
  bool hasChangedHands = false;
  /// The card's PCI device id and board id. Rates are compared only among cards of one model.
  std::string model;
};

/// The drives that are built into the server.
struct Disks {
  /// Each drive that works, by a name such as "disk/SERIAL", with its PCI address if it has one.
  std::map<std::string, std::string> working;
  /// The PCI addresses of drives whose state cannot be seen, such as one that a virtual machine
  /// has.
  std::vector<std::string> hidden;
};

/// What is remembered of NVIDIA's Fabric Manager, so that each reading need not search for it.
struct FabricManager {
  std::optional<std::int64_t> pid;
  /// By InfiniBand device: whether it is the bridge to the board's NVSwitches.
  std::map<std::string, bool> bridges;
};

struct CpuPackage {
  std::string name;
  Reading capWatts;
  Reading shortTermCapWatts;
  Reading maxWatts;
  Reading energyJoules;
  Reading energyRangeJoules;
  Reading drawWatts;
  /// Empty unless its limit is enabled and can be written.
  std::string capFile;
};

/// Something that governs a clock. Knobs and caps are named DEVICE/WHAT, as in policy0/governor.
struct Knob {
  /// This is unset for an NVIDIA clock lock, which cannot be read.
  std::optional<std::string> value;
  std::string file;
  /// A governor's names, or what a switch takes for off and on, or the least and most of a range.
  std::vector<std::string> choices;
};

struct KnobSetting {
  std::string knob;
  /// For a cap, the value is in watts.
  std::string value;

  [[nodiscard]] std::string device() const { return knob.substr(0, knob.find('/')); }
  [[nodiscard]] std::string what() const { return knob.substr(knob.find('/') + 1); }
};

struct WriteFailure {
  std::string message;
  /// The host does not allow the write, so the failure is expected.
  bool blocked = false;
};

/// One process's share of one GPU's memory.
struct MemoryHolder {
  std::string gpu;
  std::string driver;
  std::int64_t pid = 0;
  std::string process;
  /// As the cgroup has it: a static pod's is the hash of its manifest.
  std::string podUid;
  double vramBytes = 0;
  /// These bytes are in host memory instead. The value is unset if the driver does not report it.
  Reading spilledBytes;
};

/// A region of the dmem cgroup controller, such as "drm/0000:03:00.0/vram0".
struct DmemRegion {
  std::string name;
  Reading usedBytes;
  Reading capacityBytes;
  Readings bytesByPod;

  [[nodiscard]] std::string gpu() const {
    return name.substr(name.find('/') + 1, name.rfind('/') - name.find('/') - 1);
  }
  [[nodiscard]] bool isVram() const { return name.contains("/vram"); }
};

/// Where the search of /proc stands, so that a sample need not repeat all of it.
struct ProcessSearch {
  /// Sorted, with the number of samples for which each is still new.
  std::vector<std::pair<std::int64_t, int>> pids;
  std::int64_t resumeAfter = 0;
  /// If this is false, the holders give only a lower bound.
  bool readEveryClient = true;
};

struct HostSample {
  Time time;
  Reading uptimeSeconds;
  /// Whether the host shows signs of being a virtual machine; unset before the first sample.
  std::optional<bool> isGuest;
  /// Every address on the PCI bus, sorted; unset if the bus cannot be listed.
  std::optional<std::vector<std::string>> pciAddresses;
  /// These addresses are known not to be discrete GPUs. They are sorted.
  std::vector<std::string> otherDevices;
  /// These addresses have no driver.
  std::vector<std::string> driverless;
  std::vector<GpuState> gpus;
  std::vector<NicPort> nics;
  /// The sum of the bytes that the host's ports and drives have moved so far.
  Reading trafficBytes;
  /// By "host_memory_correctable/mc0" and "host_memory_uncorrectable/mc0".
  Readings hostErrors;
  /// The host's own levels and flags for the sensor rules, such as "fabric_manager_down".
  Readings hostHealth;
  FabricManager fabricManager;
  /// Unset if the drives cannot be listed.
  std::optional<Disks> disks;
  std::vector<CpuPackage> cpus;
  std::vector<MemoryHolder> holders;
  /// This is set if the processes could be seen. Only then does a lack of holders mean that no
  /// memory is in use.
  std::optional<ProcessSearch> search;
  std::vector<DmemRegion> dmem;
  std::vector<SourceState> sources;
  /// Read only while a power order needs them.
  std::map<std::string, Knob> knobs;

  [[nodiscard]] const GpuState* gpu(const std::string& address) const {
    const auto found = std::ranges::find(gpus, address, &Gpu::address);
    return found == gpus.end() ? nullptr : &*found;
  }
};

template <>
HostSample fromJson<HostSample>(JsonView json);
template <>
Json toJson<HostSample>(const HostSample& value);

}  // namespace farrier
