#include "host/memory/fdinfo.h"

#include "base/text.h"
#include "host/pci.h"
#include "host/sensors/probe.h"

namespace farrier::host {
namespace {

/// The driver picks the largest exact unit, so it changes between samples.
Reading parseSize(std::string_view text) {
  const auto space = text.find(' ');
  const auto unit = space == std::string_view::npos ? "" : text.substr(space + 1);
  const Reading amount = parseNumber(text.substr(0, space));
  if (!amount || *amount < 0) return std::nullopt;
  if (unit == "KiB") return *amount * 1024;
  if (unit == "MiB") return *amount * 1024 * 1024;
  return unit.empty() ? amount : std::nullopt;
}

double sumOf(const Readings& regions, std::initializer_list<std::string_view> prefixes) {
  double sum = 0;
  for (const auto& [region, bytes] : regions) {
    for (const std::string_view prefix : prefixes) sum += region.starts_with(prefix) ? bytes : 0;
  }
  return sum;
}

}  // namespace

std::optional<DrmClient> parseFdinfo(std::string_view text) {
  DrmClient client;
  MemoryHolder& holder = client.holder;
  // Old amdgpu has only drm-memory-*, and new has it beside drm-resident-* for the same bytes.
  Readings resident;
  for (const std::string_view line : split(text, '\n')) {
    const auto colon = line.find(':');
    std::string_view key = line.substr(0, colon);
    const auto value = trim(line.substr(colon + 1));
    if (key == "drm-driver") holder.driver = printable(value);
    if (key == "drm-pdev") holder.gpu = normalAddress(value);
    if (key == "drm-client-id") client.id = value;
    const bool isResident = consume(key, "drm-resident-");
    if (!isResident && !consume(key, "drm-memory-") && key != "amd-evicted-vram") continue;
    const Reading bytes = parseSize(value);
    if (!bytes) return std::nullopt;
    if (isResident || !resident.contains(std::string(key))) resident[std::string(key)] = *bytes;
  }
  if (trim(text).empty() || (!client.id.empty() && resident.empty() && holder.driver == "xe"))
    return std::nullopt;
  holder.vramBytes = sumOf(resident, {"vram", "local"});
  // ROCm keeps much in host memory on purpose, so on amdgpu only what was evicted counts.
  holder.spilledBytes = holder.driver == "amdgpu" ? find(resident, "amd-evicted-vram")
                                                  : sumOf(resident, {"gtt", "system"});
  return client;
}

}  // namespace farrier::host
