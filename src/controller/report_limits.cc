#include "controller/report_limits.h"

#include <boost/pfr/core.hpp>

#include "base/text.h"

namespace farrier::controller {
namespace {

class Trimmer {
 public:
  template <class List>
  void list(List& items, std::size_t most, std::string_view what) {
    if (items.size() > most) {
      items.erase(std::next(items.begin(), static_cast<std::ptrdiff_t>(most)), items.end());
      excess = fmt::format("more than {} {}", most, what);
    }
    for (auto& item : items) texts(item);
  }

  void texts(std::string& text) {
    if (text.size() <= kMaxReportTextBytes) return;
    text = shorten(text, kMaxReportTextBytes);
    excess = fmt::format("a text of more than {} bytes", kMaxReportTextBytes);
  }

  template <class T>
  void texts(T& value) {
    if constexpr (std::is_aggregate_v<T>)
      boost::pfr::for_each_field(value, [this](auto& field) { this->texts(field); });
  }

  std::string excess;
};

}  // namespace

NodeReport withinLimits(NodeReport report) {
  constexpr double kMostWatts = 100'000;
  NodeReportStatus& status = report.status;
  Trimmer trimmer;
  trimmer.texts(status);
  if (status.faults.size() > kMaxFaults) {
    std::ranges::partition(status.faults, &Fault::needsRepair);
  }
  trimmer.list(status.faults, kMaxFaults, "faults");
  trimmer.list(status.gpus, kMaxDevices, "GPUs");
  trimmer.list(status.nics, kMaxDevices, "ports");
  trimmer.list(status.orders, kMaxDevices, "orders");
  trimmer.list(status.blindSpots, kMaxDevices, "blind spots");
  trimmer.list(status.unclaimedUse, kMaxDevices, "GPUs in use");
  trimmer.list(status.power.devices, kMaxDevices, "power domains");
  trimmer.list(status.power.governors, kMaxDevices, "governors");
  trimmer.list(status.unreadable, kMaxDetails, "failed readings");
  trimmer.list(status.users, kMaxDetails, "users of GPUs");
  trimmer.list(status.counters, kMaxDetails, "counters");
  if (status.power.watts < 0 || status.power.watts > kMostWatts) status.power.watts.reset();
  if (trimmer.excess.empty()) return report;
  // Part of a list of users would have a reset evict too few of them.
  status.users.clear();
  status.blindSpots.insert(status.blindSpots.begin(), "the report has " + trimmer.excess);
  return report;
}

}  // namespace farrier::controller
