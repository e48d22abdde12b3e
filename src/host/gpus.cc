#include "host/gpus.h"

#include "base/text.h"
#include "host/catalog.h"
#include "host/pci.h"
#include "io/yaml.h"

namespace farrier::host {
namespace {

std::string_view vendorName(std::int64_t id) {
  switch (id) {
    case 0x1002: return "amd";
    case 0x10de: return "nvidia";
    case 0x8086: return "intel";
    default: return {};
  }
}

std::string catalogModel(std::string_view vendor, std::string_view deviceId) {
  static const JsonDocument kModels = [] {
    const auto files = builtInCatalog();
    return io::parseYaml(std::ranges::find(files, "gpus.yaml", &CatalogFile::name)->text).value();
  }();
  return kModels[vendor][deviceId].string();
}

bool isGpuClass(const PciDevice& device, std::string_view vendor) {
  constexpr std::array<std::int64_t, 3> kDisplayClasses{0x0300, 0x0302, 0x0380};
  // The MI300 is a "processing accelerator", but so are Intel's NPUs.
  return contains(kDisplayClasses, device.kind) || (device.kind == 0x1200 && vendor == "amd");
}

// No flag says so. Intel's sit on the root bus; AMD's have sensors but no power cap.
bool looksIntegrated(const PciDevice& device, std::string_view vendor) {
  if (vendor == "intel") return device.address == "0000:00:02.0";
  const auto monitors = io::listFolder(device.folder / "hwmon");
  return vendor == "amd" && monitors && !monitors->empty() &&
         !io::exists(monitors->front() / "power1_cap");
}

std::optional<Gpu> asGpu(const PciDevice& device) {
  const auto vendor = vendorName(device.vendor);
  const bool isVirtualFunction = io::exists(device.folder / "physfn");
  if (vendor.empty() || !isGpuClass(device, vendor) || isVirtualFunction) return std::nullopt;

  Gpu gpu{.address = device.address,
          .vendor = std::string(vendor),
          .deviceId = fmt::format("{:04x}", device.device),
          .driver = printable(device.driver)};
  gpu.model = catalogModel(vendor, gpu.deviceId);
  if (gpu.model.empty() && looksIntegrated(device, vendor)) return std::nullopt;
  return gpu;
}

}  // namespace

Result<std::vector<Gpu>> findGpus(const io::Path& root) {
  const auto folders = io::listFolder(root / "sys/bus/pci/devices");
  if (!folders) return std::unexpected(folders.error());
  std::vector<Gpu> gpus;
  for (const io::Path& folder : *folders) {
    if (auto gpu = asGpu(readPciDevice(folder))) gpus.push_back(std::move(*gpu));
  }
  return gpus;
}

std::string readBootId(const io::Path& root) {
  return printable(io::readValue(root / "proc/sys/kernel/random/boot_id"));
}

}  // namespace farrier::host
