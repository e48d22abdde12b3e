#include "unit/host/sampling.h"

namespace farrier::testing {
namespace {

std::vector<std::string> found(const io::Path& root) {
  std::vector<std::string> gpus;
  for (const Gpu& gpu : sampleOnce(root).gpus)
    gpus.push_back(fmt::format("{} {} {}", gpu.address, gpu.vendor, gpu.model));
  return gpus;
}

TEST(Gpus, FindsOnlyDiscreteGpusOfTheThreeVendors) {
  const TempDir root;
  const auto add = [&](const std::string& address, const char* vendor, const char* device,
                       const char* kind, const char* extra = "uevent") {
    const io::Path folder = "sys/bus/pci/devices/" + address;
    root.write(folder / "vendor", vendor);
    root.write(folder / "device", device);
    root.write(folder / "class", kind);
    root.write(folder / extra, "");
  };
  add("0000:00:02.0", "0x8086\n", "0xa780\n", "0x030000\n");  // integrated
  add("0000:00:0b.0", "0x8086\n", "0x7d1d\n", "0x120000\n");  // an NPU
  add("0000:02:00.0", "0x1a03\n", "0x2000\n", "0x030000\n");  // the BMC's VGA
  add("0000:05:00.0", "0x1002\n", "0x74a1\n", "0x120000\n");
  add("0000:05:02.0", "0x1002\n", "0x74b5\n", "0x120000\n", "physfn");  // its virtual function
  add("0000:06:00.0", "0x1002\n", "0x15bf\n", "0x030000\n", "hwmon/hwmon1/name");  // an APU
  add("0000:09:00.0", "0x8086\n", "0xe211\n", "0x030000\n");
  add("0000:3b:00.1", "0x10de\n", "0x22ba\n", "0x040300\n");  // audio
  add("0000:c5:00.0", "0x10de\n", "0x22a3\n", "0x068000\n");  // an NVSwitch
  add("0000:d0:00.0", "garbage", "", "");
  add("10000:01:00.0", "0x10de\n", "0xffff\n", "0x030200\n");
  EXPECT_THAT(found(root.path),
              ElementsAre("0000:05:00.0 amd Instinct MI300X", "0000:09:00.0 intel Arc Pro B60",
                          "10000:01:00.0 nvidia "));
}

TEST(Gpus, NoSysfsIsUnknownAndNotZeroGpus) {
  EXPECT_FALSE(sampleOnce(TempDir().path).pciAddresses);
}

}  // namespace
}  // namespace farrier::testing
