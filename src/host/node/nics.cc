#include "host/node/nics.h"

#include "base/text.h"
#include "host/node/traffic.h"
#include "host/pci.h"

namespace farrier::host {
namespace {

struct PortCounter {
  std::string_view kind;
  std::string_view file;
  /// The value at which the counter stops rising, or 0 if it is too wide to fill.
  double ceiling = 0;
};

constexpr std::array<PortCounter, 11> kCounters{{
    {"port_downs", "counters/link_downed", 255},
    {"port_errors", "counters/link_error_recovery", 255},
    {"port_errors", "counters/symbol_error", 65535},
    {"port_errors", "counters/port_rcv_errors", 65535},
    {"port_errors", "counters/local_link_integrity_errors", 15},
    {"port_errors", "counters/excessive_buffer_overrun_errors", 15},
    {"port_discards", "counters/port_xmit_discards", 65535},
    {"rdma_errors", "hw_counters/local_ack_timeout_err"},
    {"rdma_errors", "hw_counters/req_cqe_error"},
    // AMD Pensando's names for the last two. Its driver has no counters/ folder.
    {"rdma_errors", "hw_counters/req_tx_retry_excd_err"},
    {"rdma_errors", "hw_counters/req_rx_cqe_err"},
}};

Reading leadingNumber(std::string_view text) {
  return parseNumber(text.substr(0, text.find_first_of(": ")));
}

/// Returns whether the port counts its own drops, and has room to count more.
bool readCounters(Probe& probe, const io::Path& folder, NicPort& port) {
  bool countsDrops = false;
  for (const auto& [kind, name, ceiling] : kCounters) {
    const io::Path file = folder / name;
    const Reading count = probe.parsed(file, Need::Optional, [](std::string_view text) {
      return text.starts_with("N/A") ? -1 : parseNumber(text);
    });
    if (count < 0) continue;
    put(port.errors, fmt::format("{}/{}", kind, file.filename().native()), count);
    const bool stuck = ceiling > 0 && count == ceiling;
    if (stuck)
      probe.note(file, {.cause = "the counter is stuck at its maximum until someone clears it",
                        .absent = true});
    countsDrops = countsDrops || (kind == "port_downs" && !stuck);
  }
  return countsDrops;
}

/// Returns the port's network interface, or nothing if a pod has taken it. In switchdev mode the
/// folder also lists the virtual functions' representors, which are skipped.
io::Path interfaceOf(const io::Path& device, std::size_t index) {
  auto interfaces = Probe::entries(device / "device/net");
  std::erase_if(interfaces, [](const io::Path& each) {
    return io::readValue(each / "phys_port_name").contains("pf");
  });
  return index < interfaces.size() ? interfaces[index] : io::Path();
}

// On Ethernet it is the network device that counts drops and damaged frames.
bool readInterface(Probe& probe, const io::Path& interface, NicPort& port) {
  if (interface.empty()) return false;
  port.interface = printable(interface.filename().native());
  // The lowest bit is IFF_UP. The plugin host-device hands a NIC back turned off.
  const auto flags = parseInteger(io::readValue(interface / "flags"), 16);
  port.isTurnedOff = port.up == 0 && flags && *flags % 2 == 0;
  put(port.errors, "port_errors/rx_crc_errors",
      probe.number(interface / "statistics/rx_crc_errors", kCount, Need::Optional));
  const Reading drops = probe.number(interface / "carrier_down_count", kCount, Need::Optional);
  if (drops) port.errors.erase("port_downs/link_downed");
  put(port.errors, "port_downs/carrier_down_count", drops);
  return drops.has_value();
}

void countDropsBySampling(const HostSample& previous, NicPort& port) {
  const std::string key = "port_downs/seen";
  const auto before = std::ranges::find(previous.nics, port.name, &NicPort::name);
  const bool known = before != previous.nics.end();
  port.errors[key] =
      known ? find(before->errors, key).value_or(0) + (before->up == 1 && port.up == 0 ? 1 : 0) : 0;
}

NicPort readPort(Probe& probe, const io::Path& device, const io::Path& folder) {
  constexpr double kActive = 4;
  std::error_code ignored;
  NicPort port{.name = printable(
                   fmt::format("{}/{}", device.filename().native(), folder.filename().native())),
               .address = normalAddress(
                   std::filesystem::read_symlink(device / "device", ignored).filename().native()),
               .linkLayer = probe.label(folder / "link_layer"),
               .firmware = probe.label(device / "fw_ver")};
  const Reading state = probe.parsed(folder / "state", Need::Expected, [&](std::string_view text) {
    port.state = printable(trim(split(text, ':').back()));
    return leadingNumber(text);
  });
  if (!state) port.state.clear();
  if (state) port.up = *state >= kActive ? 1 : 0;
  if (port.up == 1) port.gigabits = probe.parsed(folder / "rate", Need::Optional, leadingNumber);
  return port;
}

}  // namespace

void readNics(Probe& probe, const HostSample& previous, HostSample& sample) {
  sample.trafficBytes = readTraffic(probe);
  for (const io::Path& device : Probe::entries(probe.root() / "sys/class/infiniband")) {
    if (io::exists(device / "device/physfn")) continue;
    for (std::size_t index = 0; const io::Path& folder : Probe::numbered(device / "ports", "")) {
      NicPort port = readPort(probe, device, folder);
      bool countsDrops = readCounters(probe, folder, port);
      if (port.linkLayer == "Ethernet")
        countsDrops = readInterface(probe, interfaceOf(device, index), port) || countsDrops;
      const NicPort* before = findBy(previous.nics, &NicPort::name, port.name);
      port.hasChangedHands = before != nullptr && before->interface != port.interface;
      port.model =
          before != nullptr && before->address == port.address
              ? before->model
              : probe.label(device / "device/device") + " " + probe.label(device / "board_id");
      if (!countsDrops) countDropsBySampling(previous, port);
      sample.nics.push_back(std::move(port));
      ++index;
    }
  }
}

}  // namespace farrier::host
