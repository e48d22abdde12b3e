#include "host/node/traffic.h"

#include <sstream>

namespace farrier::host {
namespace {

/// A bridge, a pod's interface or a RAID set would count the same bytes again.
std::vector<io::Path> physicalDevicesIn(const io::Path& folder) {
  auto devices = Probe::entries(folder);
  std::erase_if(devices, [](const io::Path& each) { return !io::exists(each / "device"); });
  return devices;
}

/// The third and the seventh number count the sectors that were read and written.
Reading sectorsIn(const std::string& stat) {
  std::array<double, 7> numbers{};
  std::istringstream stream(stat);
  for (double& number : numbers) stream >> number;
  return stream ? Reading(numbers[2] + numbers[6]) : std::nullopt;
}

}  // namespace

Reading readTraffic(Probe& probe) {
  Reading total;
  const auto add = [&](Reading count, double bytesEach) {
    if (count) total = total.value_or(0) + (*count * bytesEach);
  };
  for (const io::Path& device : Probe::entries(probe.root() / "sys/class/infiniband")) {
    for (const io::Path& port : Probe::numbered(device / "ports", "")) {
      for (const char* file : {"counters/port_xmit_data", "counters/port_rcv_data"})
        add(probe.quietNumber(port / file), 4);
      // AWS's EFA has these in place of the standard counters.
      for (const char* file : {"hw_counters/tx_bytes", "hw_counters/rx_bytes"})
        add(probe.quietNumber(port / file), 1);
    }
  }
  for (const io::Path& card : physicalDevicesIn(probe.root() / "sys/class/net")) {
    for (const char* file : {"statistics/tx_bytes", "statistics/rx_bytes"})
      add(probe.quietNumber(card / file), 1);
  }
  for (const io::Path& drive : physicalDevicesIn(probe.root() / "sys/block"))
    add(sectorsIn(io::readValue(drive / "stat")), 512);
  return total;
}

}  // namespace farrier::host
