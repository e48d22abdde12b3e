#include "host/memory/cgroup.h"

#include <re2/re2.h>

#include "base/regex.h"
#include "base/text.h"

namespace farrier::host {
namespace {

std::optional<Readings> parseRegions(std::string_view text) {
  Readings regions;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    const auto space = line.find(' ');
    const Reading bytes = parseNumber(line.substr(space + 1));
    if (space == std::string_view::npos || !bytes) return std::nullopt;
    regions[printable(line.substr(0, space))] = *bytes;
  }
  return regions;
}

// A pod's charge includes its containers', so the walk stops there.
void addPodCharges(Probe& probe, const io::Path& folder, int depth,
                   std::map<std::string, DmemRegion>& regions) {
  constexpr int kDeepestPod = 5;
  for (const io::Path& child : Probe::entries(folder)) {
    const std::string name = child.filename();
    if (const std::string uid = podUidIn(name); !uid.empty()) {
      for (const auto& [region, bytes] :
           probe.parsed(child / "dmem.current", Need::Optional, parseRegions)
               .value_or(Readings())) {
        if (bytes > 0) regions[region].bytesByPod[uid] = bytes;
      }
    } else if (depth < kDeepestPod &&
               (name.contains("kube") || name == "burstable" || name == "besteffort")) {
      addPodCharges(probe, child, depth + 1, regions);
    }
  }
}

}  // namespace

std::string podUidIn(std::string_view cgroupPath) {
  // The first matching component is used, since a workload may name the cgroups below its own.
  static const RE2 kPod(
      R"((?m)(?:^|[/-])pod([[:xdigit:]]{8}(?:[-_]?[[:xdigit:]]{4}){3}[-_]?[[:xdigit:]]{12})(?:\.slice)?(?:/|$))",
      RE2::Latin1);
  std::string uid;
  RE2::PartialMatch(re2View(cgroupPath), kPod, &uid);
  std::ranges::replace(uid, '_', '-');
  return uid;
}

std::string slurmJobIn(std::string_view cgroupPath) {
  // The path must begin as slurmd's do, since a user may name the cgroups below their own.
  static const RE2 kJob(
      R"((?m)^\d+:[^:\n]*:/(?:slurm[^/\n]*/uid_\d+|system\.slice/[^/\n]*slurmstepd[^/\n]*\.scope)/(job_\d+)(?:/|$))",
      RE2::Latin1);
  std::string job;
  RE2::PartialMatch(re2View(cgroupPath), kJob, &job);
  return job;
}

void identifyHolder(Probe& probe, MemoryHolder& holder) {
  const io::Path process = probe.root() / "proc" / std::to_string(holder.pid);
  holder.process = probe.label(process / "comm");
  const std::string cgroup = probe.bytes(process / "cgroup", Need::Optional).value_or("");
  holder.podUid = slurmJobIn(cgroup);
  if (holder.podUid.empty()) holder.podUid = podUidIn(cgroup);
}

void readDmem(Probe& probe, const HostSample& /*previous*/, HostSample& sample) {
  const io::Path top = probe.root() / "sys/fs/cgroup";
  if (!io::exists(top / "dmem.capacity") && !io::exists(top / "dmem.current")) {
    return probe.note(top / "dmem.capacity",
                      {.cause = "this kernel has no dmem controller", .absent = true});
  }
  const auto read = [&](const char* file) {
    return probe.parsed(top / file, Need::Expected, parseRegions).value_or(Readings());
  };
  std::map<std::string, DmemRegion> regions;
  for (const auto& [name, bytes] : read("dmem.capacity")) regions[name].capacityBytes = bytes;
  for (const auto& [name, bytes] : read("dmem.current")) regions[name].usedBytes = bytes;
  addPodCharges(probe, top, 1, regions);
  for (auto& [name, region] : regions) {
    region.name = name;
    sample.dmem.push_back(std::move(region));
  }
}

}  // namespace farrier::host
