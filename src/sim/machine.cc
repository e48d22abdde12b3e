#include "sim/machine.h"

#include "base/text.h"
#include "io/shell.h"

namespace farrier::sim {
namespace {

constexpr int kFirstBus = 0x1b;
constexpr int kBusStep = 0x10;
constexpr std::uint64_t kAmdVramMebibytes = std::uint64_t{192} * 1024;
/// The NIC that the faults missing-nic and bad-rail affect.
constexpr const char* kSecondNic = "mlx5_1";

/// A stand-in for ib_write_bw that opens no socket. The listening end only waits. The other end
/// chooses a rate from both nodes' files.
constexpr const char* kPerftest = R"sh(#!/bin/sh
own=$(dirname "$0")
for last; do :; done
case $last in -*) exec sleep 3600 ;; esac
peer=$(dirname "$(grep -lxF "$last" "$own"/../../*/sim/address)")
rate=391.24
case $* in *mlx5_1*) [ ! -e "$own/bad-rail" ] && [ ! -e "$peer/bad-rail" ] || rate=96.50 ;; esac
echo "RDMA_Write BW Test"
echo "#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]"
echo "65536 5000 $rate $rate 0.7"
echo "-----"
)sh";

Result<> writeAll(const io::Path& folder,
                  std::initializer_list<std::pair<const char*, std::string_view>> files) {
  for (const auto& [name, value] : files) {
    if (auto written = io::writeFile(folder / name, fmt::format("{}\n", value)); !written)
      return written;
  }
  return {};
}

std::int64_t countLines(const io::Path& file) {
  return std::ranges::count(io::readFile(file).value_or(""), '\n');
}

}  // namespace

const std::array<Vendor, 3> kVendors{{
    {"nvidia", "nvidia.com/gpu", "0x10de", "0x2330", "0x030200", "nvidia",
     "NVRM: Xid (PCI:0000:{0:02x}:00): 13, pid=4242, name=python3, Graphics Exception: ESR "
     "0x404490=0x80000001",
     "NVRM: Xid (PCI:0000:{0:02x}:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the "
     "bus.",
     700},
    {"amd", "amd.com/gpu", "0x1002", "0x74a1", "0x120000", "amdgpu",
     "amdgpu 0000:{0:02x}:00.0: amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:3 "
     "pasid:32770)",
     "amdgpu 0000:{0:02x}:00.0: amdgpu: socket: 0, die: 1, 1 new uncorrectable hardware errors "
     "detected in umc block",
     750},
    {"intel", "gpu.intel.com/xe", "0x8086", "0xe211", "0x030000", "xe",
     "xe 0000:{0:02x}:00.0: [drm] GT0: Engine reset: engine_class=ccs, logical_mask: 0x1, guc_id=7",
     "xe 0000:{0:02x}:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:{0:02x}:00.0 as "
     "wedged.",
     200},
}};

Result<> Machine::build(const Vendor& vendor, int gpus) const {
  if (io::exists(file("vendor"))) return {};
  for (int index = 0; index < gpus; ++index) {
    if (auto added = addGpu(vendor, index); !added) return added;
  }
  // An agent that sees no process at all does not trust its view of /proc, and resets nothing.
  if (auto init = io::writeFile(root_ / "proc/1/comm", "init\n"); !init) return init;
  if (auto booted = boot(); !booted) return booted;
  return io::writeFile(file("vendor"), vendor.name);
}

io::Path Machine::gpuFolder(int index) const {
  return root_ /
         fmt::format("sys/bus/pci/devices/0000:{:02x}:00.0", kFirstBus + (index * kBusStep));
}

Result<> Machine::addNic(std::string_view name) const {
  return writeAll(root_ / "sys/class/infiniband" / name, {{"fw_ver", "28.39.1002"},
                                                          {"ports/1/link_layer", "InfiniBand"},
                                                          {"ports/1/rate", "400 Gb/sec (4X NDR)"},
                                                          {"ports/1/state", "4: ACTIVE"}});
}

Result<> Machine::cable(std::string_view address) const {
  for (const char* name : {"mlx5_0", kSecondNic}) {
    if (auto added = addNic(name); !added) return added;
  }
  if (auto written = writeAll(file(""), {{"address", address}, {"ib_write_bw", kPerftest}});
      !written)
    return written;
  std::filesystem::permissions(file("ib_write_bw"), std::filesystem::perms::owner_all);
  return {};
}

Result<> Machine::addGpu(const Vendor& vendor, int index) const {
  const io::Path device = gpuFolder(index);
  // Each vendor's reader ignores the others' files, so only AMD's GPUs have a serial.
  const auto serial = fmt::format("{}{}", shortHash(root_.filename().native()), index);
  if (auto written =
          writeAll(device, {{"vendor", vendor.pciVendor},
                            {"device", vendor.pciDevice},
                            {"class", vendor.pciClass},
                            {"hwmon/hwmon0/temp2_input", "55000"},
                            {"serial_number", serial},
                            {"vbios_version", "113-SIM-102"},
                            {"ras/umc_err_count", "ue: 0\nce: 0"},
                            {"tile0/gt0/freq0/act_freq", "2400"},
                            {"tile0/gt0/freq0/throttle/status", "0"},
                            {"tile0/gt0/freq0/throttle/reason_pl1", "0"},
                            {"gpu_busy_percent", "0"},
                            {"mem_info_vram_used", "0"},
                            {"mem_info_vram_total", std::to_string(kAmdVramMebibytes << 20U)}});
      !written)
    return written;
  const auto rated = fmt::format("{:.0f}", vendor.ratedWatts * 1e6);
  // NVIDIA's power limits come from NVML, which is not simulated here.
  if (auto written = vendor.name == "nvidia"
                         ? Result<>()
                         : writeAll(hwmon(index), {{"power1_cap", rated},
                                                   {"power1_cap_default", rated},
                                                   {"power1_cap_max", rated},
                                                   {"power1_cap_min", "0"}});
      !written)
    return written;
  std::error_code error;
  std::filesystem::create_directories(root_ / "sys/bus/pci/drivers" / vendor.driver, error);
  std::filesystem::create_symlink(io::Path("../../drivers") / vendor.driver, device / "driver",
                                  error);
  if (error) return fail("cannot link {}: {}", (device / "driver").string(), error.message());
  return {};
}

Result<> Machine::boot() const {
  for (int gpu = 0; io::exists(hwmon(gpu) / "power1_cap"); ++gpu) {
    if (auto reset = io::replaceFile(hwmon(gpu) / "power1_cap",
                                     io::readValue(hwmon(gpu) / "power1_cap_max") + "\n");
        !reset)
      return reset;
  }
  const auto logged =
      io::writeFile(root_ / "dev/kmsg", "5,0,0,-;Linux version 6.12.0 (simulated)\n");
  if (!logged) return logged;
  return io::writeFile(root_ / "proc/sys/kernel/random/boot_id",
                       io::readValue("/proc/sys/kernel/random/uuid") + "\n");
}

Result<> Machine::giveGpusTo(const std::string& podUid, const Vendor& vendor, int gpus) const {
  const io::Path process = root_ / "proc/4242";
  std::error_code error;
  std::filesystem::remove_all(process, error);
  // The processes on an NVIDIA GPU come from NVML, which is not simulated here.
  if (vendor.name == "nvidia") return {};
  const bool isAmd = vendor.name == "amd";
  const std::uint64_t mebibytes = isAmd ? kAmdVramMebibytes * 3 / 4 : 9000;
  // The folder is written elsewhere and then renamed, so that the agent never reads half of it.
  const io::Path draft = file("process");
  Result<> written =
      writeAll(draft, {{"comm", "python3"}, {"cgroup", "0::/kubepods/pod" + podUid}});
  std::filesystem::create_directories(draft / "fd", error);
  for (int index = 0; index < gpus && written; ++index) {
    const io::Path device = gpuFolder(index);
    written = io::replaceFile(device / "gpu_busy_percent", podUid.empty() ? "0\n" : "97\n");
    if (written)
      written = io::replaceFile(device / "mem_info_vram_used",
                                fmt::format("{}\n", podUid.empty() ? 0 : mebibytes << 20U));
    const std::string fd = std::to_string(index + 3);
    std::filesystem::create_symlink(fmt::format("/dev/dri/renderD{}", 128 + index),
                                    draft / "fd" / fd, error);
    if (written)
      written = io::writeFile(
          draft / "fdinfo" / fd,
          fmt::format("drm-driver:\t{}\ndrm-client-id:\t{}\ndrm-pdev:\t{}\ndrm-resident-{}:\t{} "
                      "MiB\n{}:\t0\n",
                      vendor.driver, fd, device.filename().native(), isAmd ? "vram" : "vram0",
                      mebibytes, isAmd ? "amd-evicted-vram" : "drm-resident-gtt"));
  }
  if (!podUid.empty()) std::filesystem::rename(draft, process, error);
  return written;
}

Result<> Machine::inject(Injection injection) const {
  const auto* vendor = std::ranges::find(kVendors, io::readValue(file("vendor")), &Vendor::name);
  if (vendor == kVendors.end()) return fail("there is no simulated node in {}", root_.string());
  switch (injection) {
    case Injection::AppError:
      return logAsKernel(fmt::format(fmt::runtime(vendor->applicationError), kFirstBus));
    case Injection::GpuError:
      return logAsKernel(fmt::format(fmt::runtime(vendor->hardwareError), kFirstBus));
    case Injection::NewGpu:
      return io::replaceFile(gpuFolder(0) / "serial_number",
                             shortHash(io::readValue(gpuFolder(0) / "serial_number")) + "0\n");
    case Injection::MissingNic: {
      std::error_code absent;
      std::filesystem::remove_all(root_ / "sys/class/infiniband" / kSecondNic, absent);
      return {};
    }
    case Injection::Heal:
      for (const char* name : enumNames(injection)) {
        std::error_code absent;
        std::filesystem::remove(file(name), absent);
      }
      return io::exists(file("address")) ? addNic(kSecondNic) : Result<>();
    case Injection::WrongResults:
    case Injection::HungReboot:
    case Injection::DeadAgent:
    case Injection::SlowGpu:
    case Injection::BadRail:
    case Injection::EndlessCheck:
    case Injection::HotGpu:
    case Injection::SlowPort:
    case Injection::StuckRank: break;
  }
  return io::writeFile(file(nameOf(injection)), "");
}

Result<> Machine::logAsKernel(std::string_view message) const {
  const io::Path log = root_ / "dev/kmsg";
  if (!io::exists(file("vendor"))) return fail("there is no simulated node in {}", root_.string());
  const auto sequence = countLines(log);
  return io::appendFile(
      log, fmt::format("3,{},{},-;{}\n", sequence, sequence * 1000, printable(message)));
}

bool Machine::hasFault(Injection injection) const {
  return io::exists(file(nameOf(injection)));
}

std::string Machine::rebootCommand() const {
  return "date >> " + io::shellWord(file("reboot-requests").native());
}

std::string Machine::resetCommand() const {
  return "echo $FARRIER_GPUS >> " + io::shellWord(file("reset-requests").native());
}

std::int64_t Machine::rebootRequests() const {
  return countLines(file("reboot-requests"));
}

}  // namespace farrier::sim
