#include "host/amd/gpu_metrics.h"

#include <array>
#include <cstring>

namespace farrier::host::amd {
namespace {

/// Unknown past the end, and where all bits are set, which means "not provided".
std::optional<std::uint64_t> bitsAt(std::string_view table, std::size_t offset, std::size_t size) {
  if (offset + size > table.size()) return std::nullopt;
  const auto bytes = table.substr(offset, size);
  if (bytes.find_first_not_of('\xff') == std::string_view::npos) return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

class Table {
 public:
  explicit Table(std::string_view bytes) : bytes_(bytes) {}

  void take(const std::string& name, std::size_t offset, std::size_t size) {
    const auto bits = bitsAt(bytes_, offset, size);
    if (!bits) return;
    const auto value = static_cast<double>(*bits);
    if (name == "joules") {
      readings[name] = value / 65536;
    } else {
      readings[name] = name == "gigatransfers" ? value / 10 : value;
    }
  }

  void takeLinks(std::size_t offset, std::size_t count, std::size_t size) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto state = bitsAt(bytes_, offset + (i * size), size);
      if (state && *state <= 1) readings[fmt::format("xgmi/{}", i)] = static_cast<double>(*state);
    }
  }

  /// The masks are for power, thermal and PROCHOT.
  void takeThrottle(std::size_t offset, std::size_t size, std::array<std::uint64_t, 3> masks) {
    const auto bits = bitsAt(bytes_, offset, size);
    for (std::size_t i = 0; const char* reason : {"power", "thermal", "prochot"}) {
      if (bits)
        readings[fmt::format("throttled/{}", reason)] = (*bits & masks.at(i++)) == 0 ? 0 : 1;
    }
  }

  Readings readings;

 private:
  std::string_view bytes_;
};

struct Layout {
  std::size_t temperatures, watts, busy, joules, throttle, link;
};
/// Revisions 1.3 to 1.8.
constexpr std::array<Layout, 6> kLayouts{{{6, 22, 16, 24, 112, 74},
                                          {4, 10, 12, 24, 40, 48},
                                          {4, 10, 12, 88, 104, 112},
                                          {4, 10, 12, 16, 32, 60},
                                          {4, 10, 12, 24, 40, 68},
                                          {4, 10, 12, 24, 40, 68}}};

void readFixed(Table& table, unsigned revision) {
  const Layout& at = kLayouts.at(revision - 3);
  table.take("hotspot", at.temperatures, 2);
  table.take("memory", at.temperatures + 2, 2);
  table.take("watts", at.watts, 2);
  table.take("busy", at.busy, 2);
  table.take("joules", at.joules, 8);
  table.take("lanes", at.link, 2);
  table.take("gigatransfers", at.link + 2, 2);
  if (revision == 3)
    return table.takeThrottle(at.throttle, 8, {0xff'ffffU, 0x3fffULL << 32U, 0x3ULL << 46U});
  if (revision <= 5) return table.takeThrottle(at.throttle, 4, {0x02, 0x1c, 0x01});
  table.take("ticks", at.throttle, 4);
  table.take("ticks/prochot", at.throttle + 4, 4);
  table.take("ticks/power", at.throttle + 8, 4);
  table.take("ticks/thermal/socket", at.throttle + 12, 4);
  table.take("ticks/thermal/hbm", at.throttle + 20, 4);
  if (revision >= 7) table.takeLinks(264, 8, 2);
}

/// Revision 1.9 describes itself: a tag before each field gives its id, type and count.
bool readTagged(Table& table, std::string_view bytes) {
  static const std::map<std::uint64_t, std::string> kNames{{0, "hotspot"},
                                                           {1, "memory"},
                                                           {3, "watts"},
                                                           {4, "busy"},
                                                           {7, "joules"},
                                                           {9, "ticks"},
                                                           {10, "ticks/prochot"},
                                                           {11, "ticks/power"},
                                                           {12, "ticks/thermal/socket"},
                                                           {14, "ticks/thermal/hbm"},
                                                           {16, "lanes"},
                                                           {17, "gigatransfers"},
                                                           {25, "replays"}};
  constexpr std::uint64_t kLinkStates = 31;
  std::size_t offset = 8;
  for (auto left = bitsAt(bytes, 4, 4).value_or(0); left > 0; --left) {
    const auto tag = bitsAt(bytes, offset, 8);
    if (!tag) return false;
    const std::size_t count = *tag & 0x3ffU;
    const std::uint64_t id = (*tag >> 10U) & 0x3ffU;
    const std::size_t size = std::size_t{1} << (((*tag >> 20U) & 0xfU) / 2);
    offset += 8;
    if (size > 8 || offset + (count * size) > bytes.size()) return false;
    if (count > 0 && kNames.contains(id)) table.take(kNames.at(id), offset, size);
    if (id == kLinkStates) table.takeLinks(offset, count, size);
    offset += count * size;
  }
  return true;
}

}  // namespace

bool hasUnknownLayout(std::string_view table) {
  const auto revision = bitsAt(table, 3, 1);
  return revision && (bitsAt(table, 2, 1) != 1 || *revision < 3 || *revision > 9);
}

Result<Readings> parseGpuMetrics(std::string_view table) {
  const auto declared = bitsAt(table, 0, 2).value_or(0);
  const auto format = bitsAt(table, 2, 1).value_or(0);
  const auto revision = static_cast<unsigned>(bitsAt(table, 3, 1).value_or(0));
  if (hasUnknownLayout(table)) return fail("its layout {}.{} is not known", format, revision);
  if (table.size() < 4 || (revision != 9 && table.size() < declared))
    return fail("it is cut short");

  Table fields(table);
  if (revision < 9) {
    readFixed(fields, revision);
  } else if (!readTagged(fields, table)) {
    return fail("it is cut short");
  }
  return std::move(fields.readings);
}

}  // namespace farrier::host::amd
