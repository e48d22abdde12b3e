#include "support/fake_host.h"

#include <sys/stat.h>

namespace farrier::testing {
namespace {

FakeHost::Files linkAt(const std::string& speed, const std::string& lanes) {
  return {{"current_link_speed", speed + " GT/s PCIe"},
          {"max_link_speed", speed + " GT/s PCIe"},
          {"current_link_width", lanes},
          {"max_link_width", lanes}};
}

/// The port on bus `bus` that leads to the GPU at `address`, with a device number of its own.
std::string portFor(const std::string& address, std::string_view bus) {
  return fmt::format("00{}:{}:00.0", address.substr(5, 2), bus);
}

}  // namespace

FakeHost::FakeHost() {
  writeAll({}, {{"proc/sys/kernel/random/boot_id", "boot-1"},
                {"proc/1/comm", "init"},
                {"dev/kmsg", "6,0,0,-;Linux"}});
  std::filesystem::create_directories(path / "sys/bus/pci/devices");
}

void FakeHost::writeAll(const io::Path& folder, const Files& files) const {
  for (const auto& [name, value] : files) write(folder / name, value + "\n");
}

void FakeHost::link(const io::Path& name, const io::Path& target) const {
  std::filesystem::create_directories((path / name).parent_path());
  std::filesystem::create_symlink(target, path / name);
}

io::Path FakeHost::addPci(const std::string& address, const Files& files, const std::string& driver,
                          const io::Path& ports) const {
  io::Path folder = "sys/devices/pci0000:00" / ports / address;
  writeAll(folder, files);
  link("sys/bus/pci/devices/" + address, path / folder);
  link(folder / "driver", "../drivers/" + driver);
  return folder;
}

io::Path FakeHost::addInstinct(const std::string& address, const std::string& deviceId) const {
  io::Path folder = addPci(address,
                           {{"vendor", "0x1002"},
                            {"device", deviceId},
                            {"class", "0x120000"},
                            {"serial_number", "S" + address.substr(5, 2)},
                            {"vbios_version", "113-M3000100-102"},
                            {"gpu_busy_percent", "98"},
                            {"mem_info_vram_used", "1073741824"},
                            {"mem_info_vram_total", "206141652992"},
                            {"power/runtime_status", "active"},
                            {"xgmi_hive_info/xgmi_hive_id", "18446744073709551000"},
                            {"current_compute_partition", "SPX"},
                            {"current_memory_partition", "NPS1"},
                            {"ras/gpu_vram_bad_pages", ""},
                            {"aer_dev_correctable", "Bad TLP 0\nTOTAL_ERR_COR 0"},
                            {"aer_dev_nonfatal", "TOTAL_ERR_NONFATAL 0"},
                            {"aer_dev_fatal", "TOTAL_ERR_FATAL 0"}},
                           "amdgpu", portFor(address, "00"));
  writeAll(folder / "hwmon/hwmon3", {{"name", "amdgpu"},
                                     {"power1_input", "612000000"},
                                     {"power1_cap", "750000000"},
                                     {"power1_cap_default", "750000000"},
                                     {"power1_cap_min", "0"},
                                     {"power1_cap_max", "750000000"},
                                     {"temp2_input", "71000"},
                                     {"temp2_label", "junction"},
                                     {"temp2_crit", "100000"},
                                     {"temp3_input", "60000"},
                                     {"temp3_label", "mem"},
                                     {"freq1_input", "2100000000"}});
  for (const char* block : {"umc", "gfx", "sdma", "mmhub", "xgmi_wafl"})
    write(folder / "ras" / fmt::format("aca_{}", block), "ue: 0\nce: 0\nde: 0\n");
  writeAll(folder, linkAt("32.0", "16"));
  writeAll(folder.parent_path(), linkAt("32.0", "16"));
  return folder;
}

io::Path FakeHost::addXe(const std::string& address) const {
  io::Path folder = addPci(
      address,
      {{"vendor", "0x8086"},
       {"device", "0xe211"},
       {"class", "0x030000"},
       {"drm/card1/dev", "226:1"},
       {"drm/renderD128/dev", "226:128"},
       {"hwmon/hwmon2/name", "xe"},
       {"hwmon/hwmon2/power1_cap", "200000000"},
       {"hwmon/hwmon2/power1_crit", "400000000"},
       {"hwmon/hwmon2/energy1_input", "0"},
       {"hwmon/hwmon2/energy2_input", "5000000000"},
       {"hwmon/hwmon2/temp2_input", "50000"},
       {"hwmon/hwmon2/temp2_label", "pkg"}},
      "xe", io::Path(portFor(address, "00")) / portFor(address, "01") / portFor(address, "02"));
  writeAll(folder / "tile0/gt0/freq0", {{"act_freq", "2400"},
                                        {"throttle/status", "0"},
                                        {"throttle/reasons", "none"},
                                        {"throttle/reason_pl1", "0"},
                                        {"throttle/reason_thermal", "0"},
                                        {"throttle/reason_prochot", "0"}});
  writeAll(folder, linkAt("2.5", "1"));
  writeAll(folder.parent_path().parent_path(), linkAt("32.0", "8"));
  writeAll(folder.parent_path().parent_path().parent_path(), linkAt("32.0", "16"));
  return folder;
}

io::Path FakeHost::addNvidia(const std::string& address, const std::string& deviceId) const {
  io::Path folder =
      addPci(address, {{"vendor", "0x10de"}, {"device", deviceId}, {"class", "0x030200"}}, "nvidia",
             portFor(address, "00"));
  writeAll(folder, linkAt("32.0", "16"));
  writeAll(folder.parent_path(), linkAt("32.0", "16"));
  return folder;
}

io::Path FakeHost::addPort(const std::string& device, const std::string& state) const {
  io::Path folder = "sys/class/infiniband/" + device + "/ports/1";
  writeAll(folder,
           {{"state", state}, {"rate", "400 Gb/sec (4X NDR)"}, {"link_layer", "InfiniBand"}});
  return folder;
}

void FakeHost::addClient(int pid, const std::string& fdinfo, const std::string& cgroup) const {
  const io::Path process = fmt::format("proc/{}", pid);
  writeAll(process, {{"comm", "python3"}, {"cgroup", "0::" + cgroup}, {"fdinfo/5", fdinfo}});
  link(process / "fd/5", "/dev/dri/renderD128");
}

std::string FakeHost::xeClient(std::string_view gpu, int id, std::string_view vram,
                               std::string_view gtt) {
  return fmt::format(
      "pos:\t0\ndrm-driver:\txe\ndrm-client-id:\t{}\ndrm-pdev:\t{}\ndrm-total-vram0:\t9999 "
      "MiB\ndrm-resident-vram0:\t{}\n"
      "drm-resident-gtt:\t{}\ndrm-resident-system:\t0\ndrm-resident-stolen:\t8 "
      "MiB\ndrm-total-cycles-rcs:\t123456789",
      id, gpu, vram, gtt);
}

void FakeHost::hang(const io::Path& file) const {
  std::filesystem::remove(path / file);
  if (::mkfifo((path / file).c_str(), 0600) != 0) throw std::runtime_error(io::systemError());
}

}  // namespace farrier::testing
