#include "host/sensors/pcie.h"

#include "base/text.h"
#include "host/pci.h"

namespace farrier::host {
namespace {

/// The GPU, then each port above it.
std::vector<io::Path> pathToRoot(const io::Path& device) {
  std::error_code ignored;
  std::vector<io::Path> chain;
  for (auto folder = std::filesystem::canonical(device, ignored);
       !normalAddress(folder.filename().native()).empty(); folder = folder.parent_path()) {
    chain.push_back(folder);
  }
  return chain;
}

// AMD and Intel cards have a switch on board, behind which the GPU's own link says nothing.
bool hasSwitchOnCard(Probe& probe, const std::vector<io::Path>& chain, const GpuState& gpu) {
  if (gpu.vendor == "nvidia" || chain.size() < 4) return false;
  const std::string vendor = probe.label(chain[0] / "vendor");
  const auto isTheVendors = [&](const io::Path& port) {
    return probe.label(port / "vendor") == vendor;
  };
  return gpu.vendor == "intel" || (isTheVendors(chain[1]) && isTheVendors(chain[2]));
}

Reading speedIn(Probe& probe, const io::Path& file) {
  return unlessZero(probe.parsed(file, Need::Optional, [](std::string_view text) {
    return text.starts_with("Unknown") ? 0 : parseNumber(split(text, ' ').front());
  }));
}

// A device that is gone, or no PCIe device, reads 0, 63 or 255.
Reading lanesIn(Probe& probe, const io::Path& file) {
  const Reading lanes = probe.number(file, kCount, Need::Optional);
  return lanes >= 1 && lanes <= 32 ? lanes : std::nullopt;
}

std::optional<PcieLink> readLink(Probe& probe, const io::Path& card, const io::Path* slot) {
  PcieLink link{speedIn(probe, card / "current_link_speed"),
                lanesIn(probe, card / "current_link_width"),
                speedIn(probe, card / "max_link_speed"), lanesIn(probe, card / "max_link_width")};
  if (!link.gigatransfers && !link.lanes) return std::nullopt;
  if (slot == nullptr) return link;
  const Reading speed = speedIn(probe, *slot / "max_link_speed");
  const Reading lanes = lanesIn(probe, *slot / "max_link_width");
  link.slotIsKnown = speed && lanes;
  if (link.slotIsKnown) {
    link.bestGigatransfers = std::min(link.bestGigatransfers, speed);
    link.bestLanes = std::min(link.bestLanes, lanes);
  }
  return link;
}

void readAer(Probe& probe, const io::Path& device, GpuState& gpu) {
  for (const auto& [kind, total] :
       {std::pair("correctable", "TOTAL_ERR_COR"), std::pair("nonfatal", "TOTAL_ERR_NONFATAL"),
        std::pair("fatal", "TOTAL_ERR_FATAL")}) {
    put(gpu.errors, fmt::format("aer_{}/{}", kind, device.filename().native()),
        probe.parsed(device / fmt::format("aer_dev_{}", kind), Need::Optional,
                     [key = total](std::string_view text) { return valueOf(text, key); }));
  }
}

}  // namespace

void readPcie(Probe& probe, const io::Path& device, GpuState& gpu) {
  const auto chain = pathToRoot(device);
  if (chain.empty()) return;
  const std::size_t card = hasSwitchOnCard(probe, chain, gpu) ? 2 : 0;
  for (std::size_t i = 0; i <= card + 1 && i < chain.size(); ++i) readAer(probe, chain[i], gpu);

  gpu.pcie = readLink(probe, chain[card], card + 1 < chain.size() ? &chain[card + 1] : nullptr);
  if (gpu.vendor == "intel" && card == 0 && gpu.pcie && gpu.pcie->lanes == 1) {
    gpu.pcie.reset();
    probe.note({"the PCIe link",
                "an Arc GPU always says Gen1 x1, and the card's own port cannot be seen", true});
  }
}

}  // namespace farrier::host
