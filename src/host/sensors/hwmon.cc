#include "host/sensors/hwmon.h"

#include <sys/stat.h>

namespace farrier::host {

std::optional<io::Path> findHwmon(Probe& probe, const io::Path& device, std::string_view driver) {
  const auto folders = Probe::numbered(device / "hwmon", "hwmon");
  if (folders.size() == 1) return folders.front();
  for (const io::Path& folder : folders) {
    if (probe.label(folder / "name") == driver) return folder;
  }
  probe.note(device / "hwmon", {.cause = "the driver offers no sensors", .absent = true});
  return std::nullopt;
}

void readTemperatures(Probe& probe, const io::Path& hwmon, GpuState& gpu) {
  constexpr std::string_view kSuffix = "_input";
  Reading worst;
  for (const io::Path& file : Probe::entries(hwmon)) {
    const std::string name = file.filename();
    if (!name.starts_with("temp") || !name.ends_with(kSuffix)) continue;
    const std::string channel = name.substr(0, name.size() - kSuffix.size());
    const Reading celsius = probe.number(file, kMillidegrees);
    const std::string label = probe.label(hwmon / (channel + "_label"));
    put(gpu.celsius, label.empty() ? channel : label, celsius);
    // Some chips give a placeholder for the limit, which is no fault of the sensor.
    const double limit = parseNumber(probe.label(hwmon / (channel + "_crit"))).value_or(0) / 1000;
    if (celsius && limit >= 50) worst = std::max(worst, Reading(*celsius - limit));
  }
  put(gpu.health, "celsius_over_critical", worst);
}

Reading drawFrom(double joules, double seconds, Reading before) {
  if (seconds <= 0) return std::nullopt;
  // The sample that reads a cap back comes too soon for the counter to have moved evenly.
  if (seconds < 1) return before;
  const double watts = joules / seconds;
  return watts > 0 && watts <= kMicrowatts.highest ? Reading(watts) : std::nullopt;
}

bool isWritable(const io::Path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0;
}

}  // namespace farrier::host
